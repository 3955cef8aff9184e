import json
import re

from tests.cluster.lab import eventually
from tests.cluster.site import is_ready
from tests.lifecycle.helpers import SNAPSHOTS, etcd_health
from tests.support.etcd import restore_steps

CONTROL_PLANES = ("cp1", "cp2", "cp3")
REPLACED = "/var/lib/etcd-replaced"


def test_a_fleet_is_renamed_with_one_command(site):
    site.hosts["cp3"] = {"nodename_strategy": "inventory"}
    for worker in ("w1", "w2"):
        site.hosts[worker] = {"nodename_strategy": "short"}
    site.lab.kubectl("create", "configmap", "before")
    site.play("rename", nodename_hosts="all", nodename_etcd_snapshots=2).ok().says("cp1 already has the name cp1")
    assert set(site.nodes()) == {*CONTROL_PLANES, "ip-10-77-0-14", "ip-10-77-0-15"}
    assert etcd_health(site) == dict.fromkeys(CONTROL_PLANES, True)
    reasons = re.findall(r"-(\w+)\.db", site.output("cp1", f"ls {SNAPSHOTS}"))
    # The tests of replacements leave two more, where they have run.
    assert reasons in (["install", "rename"], ["rename"])


def take_snapshot(site):
    take = site.folder / "snapshot.yml"
    take.write_text(
        "- {hosts: cp1, gather_facts: false, become: true, tasks: [{nodename.kube.host_kubeadm: {operation: "
        f"backup.save, params: {{backup: {{folder: {SNAPSHOTS}, keep: 5, reason: test}}}}}}}}]}}"
    )
    site.play(take).ok()
    return max((site.lab.root("cp1") / SNAPSHOTS.lstrip("/")).glob("*-test.db")).read_bytes()


def restore(site, snapshot):
    """The page's text, in a shell without `set -e`."""
    lab = site.lab
    members = ",".join(f"{host}=https://{lab.address(host)}:2380" for host in CONTROL_PLANES)
    given = f"SNAPSHOT=/root/snapshot.db MEMBERS={members} REVISION={site.output('cp1', 'date +%s0000')}\n"
    for host in CONTROL_PLANES:
        (lab.root(host) / "root/snapshot.db").write_bytes(snapshot)
    for commands in restore_steps():
        for host in CONTROL_PLANES:
            lab.run(host, given + commands)
    for host in ("w1", "w2"):
        lab.run(host, "systemctl restart kubelet")


def test_the_restore_on_the_page_brings_a_snapshot_back_twice(site):
    lab, snapshot = site.lab, take_snapshot(site)

    def revision():
        return int(json.loads(lab.kubectl("get", "--raw=/api/v1/configmaps?limit=1"))["metadata"]["resourceVersion"])

    def is_restored():
        assert etcd_health(site) == dict.fromkeys(CONTROL_PLANES, True)
        names = {each["metadata"]["name"] for each in site.get("configmaps")["items"]}
        assert {"before", "after"} & names == {"before"}
        assert all(map(is_ready, site.nodes().values()))

    for _ in range(2):
        eventually(lambda: lab.kubectl("delete", "configmap", "before", "--ignore-not-found"), 60)
        eventually(lambda: lab.kubectl("create", "configmap", "after"), 60)
        last_seen = revision()
        restore(site, snapshot)
        eventually(is_restored, 240)
        assert eventually(revision, 60) > last_seen
    site.rolled_out("deployment/web")
    assert site.output("cp2", f"ls /var/lib/etcd; ls -d {REPLACED}/*/member | wc -l").split() == ["member", "2"]


def test_a_control_plane_is_renamed_after_a_restore(site):
    """cp2 also gets what the steps of an earlier release left in the data folder."""
    site.lab.run("cp2", "cd /var/lib/etcd; cp -a member member.old; mkdir restored; touch notes")
    site.hosts["cp2"] = {"nodename_strategy": "short"}
    site.play("rename", nodename_hosts="cp2").fails("/var/lib/etcd/notes", "Nothing was changed")
    site.lab.run("cp2", "rm /var/lib/etcd/notes")
    site.play("rename", nodename_hosts="cp2").ok()
    assert etcd_health(site) == dict.fromkeys(("cp1", "ip-10-77-0-12", "cp3"), True)
    assert site.output("cp2", f"ls /var/lib/etcd; ls -d {REPLACED}/*/member.old | wc -l").split() == ["member", "1"]


def test_a_removed_control_plane_keeps_no_data_of_etcd_and_joins_again(site):
    site.lab.run("cp2", "cp -a /var/lib/etcd/member /var/lib/etcd/member.old")
    site.play("remove", nodename_hosts="cp2").ok()
    assert site.output("cp2", "find /var/lib/etcd*") == "/var/lib/etcd"
    site.hosts["cp2"] = {"nodename_strategy": "inventory"}
    site.play("install").ok()
    assert etcd_health(site) == dict.fromkeys(CONTROL_PLANES, True)
