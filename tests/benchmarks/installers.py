"""install and upgrade on real hosts, beside the bare kubeadm commands and beside kubespray."""

import shlex
import subprocess
import time

from tests.benchmarks.measure import row
from tests.cluster.lab import Lab
from tests.cluster.site import Site, web
from tests.kubespray.site import HOSTS, require_kubespray, sprayed
from tests.support.kubernetes import NEW, OLD

WORK = {"idle": "A run that changes nothing", "add": "Adding one worker", "upgrade": "Upgrading one worker"}
KUBECTL = "kubectl --kubeconfig=/etc/kubernetes/admin.conf"
UNITS = "/etc/systemd/system"


def seconds(work, *args, **options):
    start = time.monotonic()
    work(*args, **options)
    return time.monotonic() - start


def ssh(lab, host, script):
    argv = ["ssh", "-F", lab.ssh.config, host, f"sudo bash -ec {shlex.quote(script)}"]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def download(lab, version, *tools):
    """As Kubernetes' manual has it, with the checksums."""
    folder = f"{lab.binary_url}/release/{version}/bin/linux/amd64"
    each = 'curl -fsO {0}/{1}; echo "$(curl -fs {0}/{1}.sha256)  {1}" | sha256sum -c; install {1} /usr/local/bin\n'
    return "cd /tmp\n" + "".join(each.format(folder, tool) for tool in tools)


def bare_add(lab, host, units):
    join = ssh(lab, "cp1", "kubeadm token create --print-join-command").strip()
    written = "".join(f"mkdir -p $(dirname {path}); echo {shlex.quote(text)} >{path}\n" for path, text in units.items())
    programs = download(lab, OLD, "kubeadm", "kubelet", "kubectl")
    ssh(lab, host, f"{programs}{written}systemctl daemon-reload; systemctl enable kubelet; {join} --node-name={host}")
    ssh(lab, "cp1", f"until {KUBECTL} wait node/{host} --for=condition=Ready; do sleep 0.2; done")


def bare_upgrade(lab, host):
    ssh(lab, host, f"{download(lab, NEW, 'kubeadm')}kubeadm upgrade node")
    ssh(lab, "cp1", f"{KUBECTL} drain {host} --ignore-daemonsets")
    ssh(lab, host, f"{download(lab, NEW, 'kubelet', 'kubectl')}systemctl daemon-reload; systemctl restart kubelet")
    wait = f"{KUBECTL} wait node/{host} --timeout=120s --for"
    ssh(
        lab,
        "cp1",
        f"{wait}=jsonpath={{.status.nodeInfo.kubeletVersion}}={NEW}; {wait}=condition=Ready; {KUBECTL} uncordon {host}",
    )


def with_pods(site):
    """Each worker has one, which takes its ten seconds to stop."""
    for name, node in site.nodes().items():
        if "node-role.kubernetes.io/control-plane" not in node["metadata"]["labels"]:
            app = f"web-{name.partition('.')[0]}"
            site.apply(web(app, 1, nodeSelector={"kubernetes.io/hostname": name}))
            site.rolled_out(f"deployment/{app}")


def ours_and_bare(lab, folder):
    site = Site(lab, folder, {"cp1": {}}, nodename_api_endpoint=lab.api_endpoint, nodename_kube_source="binary")

    def play(name, version, *args):
        site.play(name, *args, kube_version=version).ok()

    play("install", OLD)
    site.hosts["w1"] = {}
    ours = {"add": seconds(play, "install", OLD, "--limit=w1")}
    ours["idle"] = seconds(play, "install", OLD)
    units = {
        path: site.output("w1", f"cat {path}") for path in site.output("w1", f"find {UNITS}/kubelet* -type f").split()
    }
    bare = {"add": seconds(bare_add, lab, "w2", units)}
    play("upgrade", NEW, "--limit=cp1")
    site.rolled_out("daemonset/kube-proxy", "--namespace=kube-system")
    with_pods(site)
    ours["upgrade"] = seconds(play, "upgrade", NEW, "--limit=w1")
    bare["upgrade"] = seconds(bare_upgrade, lab, "w2")
    for work, taken in bare.items():
        row(
            f"{WORK[work]}, to the bare commands",
            f"{ours[work] / taken:.2f} times ({ours[work]:.0f} s, {taken:.0f} s)",
            "at most 2",
        )
    return ours


def kubespray(lab, folder):
    """Its facts are in the cache, as they must be for --limit."""
    site = sprayed(lab, folder, {"cp1": {}, "w2": {}})
    site.spray("cluster.yml", OLD)
    taken = {"idle": seconds(site.spray, "cluster.yml", OLD)}
    site.hosts["w1"] = {}
    site.spray("playbooks/facts.yml", OLD)
    taken["add"] = seconds(site.spray, "scale.yml", OLD, "--limit=w1")
    site.spray("upgrade-cluster.yml", NEW, "--limit=cp1")
    with_pods(site)
    return {**taken, "upgrade": seconds(site.spray, "upgrade-cluster.yml", NEW, "--limit=w1")}


def against_kubeadm(folder):
    with Lab(folder / "lab", HOSTS) as lab:
        return ours_and_bare(lab, folder)


def against_kubespray(folder):
    """The same hosts are booted afresh for kubespray."""
    require_kubespray()
    ours = against_kubeadm(folder)
    with Lab(folder / "lab", HOSTS) as lab:
        for work, taken in kubespray(lab, folder).items():
            row(
                f"{WORK[work]}, to kubespray",
                f"{taken / ours[work]:.1f} times faster ({ours[work]:.0f} s, {taken:.0f} s)",
                "at least 5",
            )
