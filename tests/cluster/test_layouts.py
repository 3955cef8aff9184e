"""A real kubelet and kube-proxy under systemd, started from the files of kubespray and EKS, with no API server."""

import json
import re
import shutil

import pytest

from tests.cluster.lab import OVERRIDES, eventually
from tests.cluster.session import own_lab
from tests.cluster.site import Site
from tests.support import layouts
from tests.support.kubernetes import NEW, binaries
from tests.support.sandbox import CERTIFICATE, certificate

HOST = "w1"
NAME = "ip-10-77-0-11.eu-west-1.compute.internal"
SERVERS = ["169.254.20.10", "fd00::a"]
LAB_CONFIG = f"{layouts.NODEADM_CONFIG}.d/lab/10-lab.conf"
# The user's own flags. They open /configz on the host's loopback address.
FLAGS = (
    "--address=127.0.0.1 --anonymous-auth=true --authentication-token-webhook=false --authorization-mode=AlwaysAllow "
    f"--config-dir={layouts.NODEADM_CONFIG}.d"
)
JOINED = {
    CERTIFICATE: certificate(f"system:node:{NAME}"),
    "/etc/kubernetes/kubelet.conf": f"""
clusters: [{{name: c, cluster: {{server: "https://127.0.0.1:9"}}}}]
users: [{{name: u, user: {{client-certificate: {CERTIFICATE}, client-key: {CERTIFICATE}}}}}]
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
current-context: c
""",
}
READ_CONFIGZ = """python3 -c '
import http.client, ssl
connection = http.client.HTTPSConnection("127.0.0.1", 10250, context=ssl._create_unverified_context())
connection.request("GET", "/configz")
print(connection.getresponse().read().decode())'"""


@pytest.fixture(scope="module")
def lone_site(tmp_path_factory):
    with own_lab(tmp_path_factory, [HOST]) as lab:
        lab.preinstall(HOST, NEW, ["kubelet"])
        lab.run(HOST, "ln -s /usr/bin/kubelet /usr/local/bin/kubelet")
        yield Site(lab, tmp_path_factory.mktemp("site"), {HOST: {}}, nodename_cluster_dns=",".join(SERVERS))


def lay(lab, files):
    """Replace the kubelet's files. The lab's own settings come from a subfolder of --config-dir."""
    settings = {**OVERRIDES["KubeletConfiguration"], "clusterDNS": ["10.0.0.2"]}
    config = layouts.CONFIG_HEAD + "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
    lab.run(HOST, f"systemctl stop kubelet; rm -rf {layouts.UNIT}* /etc/kubernetes /var/lib/kubelet/{{pki,kubeconfig}}")
    for path, text in {**files, LAB_CONFIG: config}.items():
        lab.run(HOST, f"install -D -m 644 <(cat) {path}", stdin=text)
    lab.run(HOST, "systemctl daemon-reload")


@pytest.mark.parametrize("layout", ["kubespray", "al2", "nodeadm"])
def test_the_kubelet_takes_the_name_and_the_servers(lone_site, layout):
    lab = lone_site.lab
    lay(lab, {**layouts.LAYOUTS[layout](flags=FLAGS), **(JOINED if layout == "kubespray" else {})})
    lone_site.play("configure").ok()

    config = json.loads(eventually(lambda: lone_site.output(HOST, READ_CONFIGZ), 30))["kubeletconfig"]
    assert (config["clusterDNS"], config["imageGCHighThresholdPercent"]) == (SERVERS, 100)
    assert config["providerID"] == f"aws:///eu-west-1a/{lab.instance(HOST).instance_id}"
    journal = f"journalctl --output=cat _PID={lone_site.kubelet_pid(HOST)}"
    attempt = r'"Attempting to register node" node="(.*)"'
    assert set(eventually(lambda: re.findall(attempt, lone_site.output(HOST, journal)), 30)) == {NAME}


@pytest.mark.parametrize(("mount", "reason"), [("rw", "No space left on device"), ("ro", "Read-only file system")])
def test_a_full_or_read_only_disk_leaves_every_file_as_it_was(lone_site, mount, reason):
    lab, folder = lone_site.lab, layouts.NODEADM_ENV.rpartition("/")[0]
    lab.run(HOST, f"mkdir -p {folder} && mount -t tmpfs -o size=4k tmpfs {folder}")
    try:
        lay(lab, layouts.nodeadm(flags=FLAGS))
        lab.run(HOST, f"mount -o remount,{mount} {folder}")
        listing = "find /etc/eks /etc/kubernetes -type f | sort | xargs sha256sum"
        before = lone_site.output(HOST, listing)
        lone_site.play("configure").fails(f"{HOST}: cannot write {layouts.NODEADM_ENV}: {reason}")
        assert lone_site.output(HOST, listing) == before
        assert lone_site.kubelet_pid(HOST) == "0"
    finally:
        lab.run(HOST, f"umount {folder}")


def test_a_kube_proxy_service_is_restarted_once_and_asks_for_its_node(lone_site):
    lab, config = lone_site.lab, "/etc/kubernetes/proxy.yaml"
    settings = {
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "hostnameOverride": "old",
        "clientConnection": {"kubeconfig": "/etc/kubernetes/kubelet.conf"},
        **OVERRIDES["KubeProxyConfiguration"],
    }
    unit = f"[Service]\nExecStart=/usr/local/bin/kube-proxy --config={config}\n"
    files = {config: json.dumps(settings), "/etc/systemd/system/kube-proxy.service": unit}
    lay(lab, {**layouts.LAYOUTS["kubespray"](flags=FLAGS), **JOINED, **files})
    shutil.copy(binaries(NEW) / "kube-proxy", lab.root(HOST) / "usr/local/bin")
    lab.run(HOST, "systemctl start kube-proxy")
    pid = "systemctl show kube-proxy --property=MainPID --value"
    try:
        lone_site.play("configure", nodename_kube_proxy="host").ok()
        started = lone_site.output(HOST, pid)
        eventually(lambda: lab.run(HOST, f"journalctl --output=cat _PID={started} | grep -F {NAME}"), 30)
        assert lone_site.play("configure", nodename_kube_proxy="host").ok().changed == 0
        assert lone_site.output(HOST, pid) == started
    finally:
        lab.run(HOST, "systemctl stop kube-proxy; rm /etc/systemd/system/kube-proxy.service")
