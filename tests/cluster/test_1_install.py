import re

from tests.cluster.lab import eventually
from tests.cluster.main_cluster import DNS, NAMES, NODE_PORT, nameservers, provider_id, web_pods
from tests.cluster.site import is_ready
from tests.support.kubernetes import OLD


def test_a_host_without_a_runtime_stops_the_run(bare_site):
    bare_site.lab.run("w2", "systemctl stop containerd; rm -f /run/containerd/containerd.sock")
    try:
        bare_site.play("install", kube_version=OLD).fails("w2: no container runtime is running", "Nothing was changed")
    finally:
        bare_site.lab.run("w2", "systemctl start containerd")
    assert bare_site.output("cp1", "ls /etc/default/kubelet /usr/bin/kubeadm || true") == ""


def test_check_mode_changes_nothing(bare_site):
    assert bare_site.play("install", "--check", "--diff", kube_version=OLD).ok().changed
    assert bare_site.output("cp1", "ls -d /etc/kubernetes /etc/apt/sources.list.d/* /usr/bin/kubeadm || true") == ""


def test_install_finishes_after_kills_and_leaks_no_secret(bare_site):
    site = bare_site
    manifest = "test -e /etc/kubernetes/manifests/kube-apiserver.yaml"
    site.kill("install", kube_version=OLD, when=lambda _: not site.lab.run("cp1", manifest, check=False).returncode)
    site.lab.run("cp1", "pkill -KILL -x kubeadm")
    joined = "test -e /etc/kubernetes/kubelet.conf"
    site.kill("install", kube_version=OLD, when=lambda _: not site.lab.run("cp2", joined, check=False).returncode)
    site.lab.run("cp2", "pkill -KILL -x kubeadm")

    run = site.play("install", "--diff", "-vvv", kube_version=OLD).ok()

    assert not re.findall(r"(?<![\w.-])[a-z0-9]{6}\.[a-z0-9]{15}\d(?![\w.-])|PRIVATE KEY|certificateKey", run.output)
    for host in NAMES:
        assert "token:" not in site.output(host, "cat /etc/kubernetes/kubeadm-*.yaml; ls /run/nodename")
        assert site.output(host, "stat -c %a /etc/kubernetes/kubeadm-*.yaml") == "600"


def test_nodes_are_ready_under_their_names(site):
    nodes = site.nodes()
    assert set(nodes) == set(NAMES.values())
    for host, name in NAMES.items():
        assert is_ready(nodes[name])
        assert nodes[name]["spec"]["providerID"] == provider_id(site, host)
        assert ("node-role.kubernetes.io/control-plane" in nodes[name]["metadata"]["labels"]) == host.startswith("cp")
        assert site.output(host, "hostname") != name
    assert site.output("w1", "apt-mark showhold").split() == ["kubeadm", "kubectl", "kubelet"]
    assert site.output("w2", "command -v kubelet") == "/usr/local/bin/kubelet"


def test_a_second_run_changes_nothing(site):
    assert site.play("install", kube_version=OLD).ok().changed == 0


def test_pods_get_both_dns_servers(site):
    assert [nameservers(site, pod) for pod in web_pods(site)] == [DNS, DNS]


def test_a_service_with_local_traffic_policy_answers(site):
    hosts = [host for host, name in NAMES.items() if name in web_pods(site).values()]
    assert hosts
    for host in hosts:
        url = f"http://{site.lab.address(host)}:{NODE_PORT}/health"
        eventually(lambda url=url: site.lab.run("w3", f"curl -fsm2 {url}"), 60)


def test_no_host_is_named_in_a_shared_config_map(site):
    shared = str(site.get("configmaps", "--namespace=kube-system", "kube-proxy", "kubelet-config", "kubeadm-config"))
    assert not [name for name in (*NAMES.values(), "aws://") if name in shared]


def test_a_node_keeps_its_name_when_its_hostname_changes(site):
    def renewed():
        return site.get("lease", NAMES["w2"], "--namespace=kube-node-lease")["spec"]["renewTime"]

    site.lab.run("w2", "hostname another-name; systemctl restart kubelet")
    before = renewed()
    eventually(lambda: renewed() > before, 60)
    assert set(site.nodes()) == set(NAMES.values())
    assert is_ready(site.nodes()[NAMES["w2"]])
