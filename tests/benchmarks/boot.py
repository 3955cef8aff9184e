"""nodename-boot beside `configure`, and beside a bare `kubeadm join`."""

import sys

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from tests.benchmarks import measure
from tests.benchmarks.measure import ROUNDS, median_and_range, row
from tests.cluster.group import PARAMETER, USER_DATA, open_group
from tests.cluster.lab import Lab, cloud, unavailable
from tests.cluster.site import Site
from tests.support import layouts
from tests.support.kubernetes import NEW
from tests.support.metadata import MetadataServer
from tests.support.sandbox import CERTIFICATE, Sandbox

# kubeadm looks at the kubelet twice a second, so any join may take half a second more.
JOINS = 15


def boot_name(folder):
    """Each run finds a host that has no name yet."""
    with MetadataServer({}) as metadata:
        sandbox = Sandbox(folder, metadata)
        host = layouts.lay(sandbox.add("worker"), layouts.deb())
        sandbox.play("image").ok()
        program = host.path(paths.BOOT_PROGRAM)

        def cpu(*argv):
            layouts.lay(host, layouts.deb()).path(paths.KUBEADM_JOIN).unlink(missing_ok=True)
            return measure.command(*argv, repeats=1).cpu

        configure = ("ansible-playbook", "nodename.kube.configure", "-i", sandbox.inventory())
        ratios = [cpu(sys.executable, program, "name", "--root", host.root) / cpu(*configure) for _ in range(ROUNDS)]
        row("nodename-boot name", median_and_range(ratios, "times configure's CPU"), "at most 0.25")
        row("nodename-boot, its size", f"{program.stat().st_size / 1e6:.2f} MB", "under 1")


def seconds_to_join(group, command):
    """Until the command has ended, and until the Node exists too. The host is reset afterwards."""
    lab, name = group.lab, group.node_name("w1")
    ask = f"curl -fs --cacert {paths.PKI}/ca.crt --cert {CERTIFICATE} https://{lab.api_endpoint}/api/v1/nodes/{name}"
    script = f"""set -e
        date +%s.%N; {command} >&2
        date +%s.%N; until {ask} >/dev/null; do sleep 0.05; done
        date +%s.%N"""
    start, ended, registered = map(float, lab.run("w1", script).stdout.split())
    lab.run("w1", "kubeadm reset --force")
    lab.kubectl("delete", "node", name)
    return ended - start, registered - start


def compare_joins(group):
    """kubeadm ends before the kubelet has registered, and nodename-boot only after that."""
    bare = group.site.output("cp1", "kubeadm token create --print-join-command")
    bare += f" --node-name={group.node_name('w1')}"
    seconds_to_join(group, "nodename-boot join")
    rounds = [(seconds_to_join(group, "nodename-boot join")[0], seconds_to_join(group, bare)) for _ in range(JOINS)]
    for which, until in enumerate(("its end", "its Node")):
        ratios = [ours / theirs[which] for ours, theirs in rounds]
        row(f"nodename-boot join, to kubeadm until {until}", median_and_range(ratios, "times"), "at most 1.3")


def boot_join(folder):
    """On one real host, which joins in both ways by turns."""
    if reason := unavailable():
        row("nodename-boot join", f"not measured: {reason}")
        return
    with Lab(folder / "lab", ("cp1", "w1")) as lab:
        site = Site(lab, folder, {"cp1": {}}, nodename_api_endpoint=lab.api_endpoint)
        site.play("install", kube_version=NEW).ok()
        with open_group(site) as group:
            cloud.install(lab, "w1")
            lab.set_user_data("w1", USER_DATA)
            group.builder("w1").play("image", kube_version=NEW, nodename_join_parameter=PARAMETER).ok()
            group.play("publish_join").ok()
            compare_joins(group)
