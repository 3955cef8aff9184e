import re

from tests.cluster.lab import eventually
from tests.cluster.site import is_ready
from tests.lifecycle.helpers import SNAPSHOTS, etcd_health
from tests.support.ansible import ROOT

CONTROL_PLANES = ("cp1", "cp2", "cp3")


def test_a_fleet_is_renamed_with_one_command(site):
    site.hosts["cp3"] = {"nodename_strategy": "inventory"}
    for worker in ("w1", "w2"):
        site.hosts[worker] = {"nodename_strategy": "short"}
    site.lab.kubectl("create", "configmap", "before")
    site.play("rename", nodename_hosts="all", nodename_etcd_snapshots=2).ok().says("cp1 already has the name cp1")
    assert set(site.nodes()) == {*CONTROL_PLANES, "ip-10-77-0-14", "ip-10-77-0-15"}
    assert etcd_health(site) == dict.fromkeys(CONTROL_PLANES, True)
    assert re.findall(r"-(\w+)\.db", site.output("cp1", f"ls {SNAPSHOTS}")) == ["install", "rename"]


def test_the_restore_on_the_page_brings_a_snapshot_back(site):
    """The lab's etcd is of the release 3.4, whose etcdctl does what etcdutl does in later ones."""
    lab = site.lab
    stop, restore, start = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/etcd.md").read_text())
    take = site.folder / "snapshot.yml"
    take.write_text(
        "- {hosts: cp1, gather_facts: false, become: true, tasks: [{nodename.kube.host_kubeadm: {operation: "
        f"save_etcd_snapshot, params: {{backup: {{folder: {SNAPSHOTS}, keep: 5, reason: test}}}}}}}}]}}"
    )
    site.play(take).ok()
    snapshot = next((lab.root("cp1") / SNAPSHOTS.lstrip("/")).glob("*-test.db")).read_bytes()
    lab.kubectl("delete", "configmap", "before")
    lab.kubectl("create", "configmap", "after")
    members = ",".join(f"{host}=https://{lab.address(host)}:2380" for host in CONTROL_PLANES)
    given = f'set -e; etcdutl() {{ ETCDCTL_API=3 etcdctl "$@"; }}; SNAPSHOT=/root/snapshot.db; MEMBERS={members}\n'
    for host in CONTROL_PLANES:
        (lab.root(host) / "root/snapshot.db").write_bytes(snapshot)
    for commands in (stop, restore, start):
        for host in CONTROL_PLANES:
            lab.run(host, given + commands)
    for host in ("w1", "w2"):
        lab.run(host, "systemctl restart kubelet")

    def is_restored():
        assert etcd_health(site) == dict.fromkeys(CONTROL_PLANES, True)
        assert {"before", "after"} & {each["metadata"]["name"] for each in site.get("configmaps")["items"]} == {
            "before"
        }
        assert all(map(is_ready, site.nodes().values()))

    eventually(is_restored, 240)
    site.rolled_out("deployment/web")
