"""Runs that meet each other, are interrupted, or find that the world has moved on."""

import json
import math
import os
import signal

import pytest

from tests.support.kubernetes import NEW, OLD
from tests.support.pods import protect

NODE = "/api/v1/nodes/old"


@pytest.fixture
def worker(cluster):
    """w1, whose Node is called "old" and runs a pod."""
    cluster.vars.update(drain_retries=0, nodename_kube_source="binary")
    cluster.add_joined("cp1", control_plane=True)
    host = cluster.add_joined("w1", node="old")
    cluster.add_pod("app", "old")
    return host


def rename(cluster, *args, **variables):
    return cluster.start("rename", *args, nodename_hosts="w1", **variables)


@pytest.mark.slow
def test_a_held_host_refuses_other_runs_until_its_run_is_killed(cluster, worker):
    drain = cluster.commands.hold("cp1 kubectl drain")
    first = rename(cluster)
    drain.wait()
    cluster.commands.take()
    for name in ("upgrade", "configure"):
        cluster.play(name, "--limit=w1").fails("w1: another run holds the host: rename", f"(process {first.pid})")
    assert "another run" not in cluster.play("audit").says("rename_unfinished").output
    assert cluster.commands.take() == []

    first.kill()
    drain.wait_until_killed()
    rename(cluster).wait().ok()
    cluster.assert_in_service(worker, worker.ec2_name)
    assert not worker.has("/run/nodename/holder.json")


def test_two_runs_do_not_take_down_two_control_planes(cluster):
    cluster.vars["nodename_kube_source"] = "binary"
    for name in ("cp1", "cp2"):
        cluster.add_joined(name, control_plane=True, version=OLD)
    kubeadm = cluster.commands.hold("cp1 kubeadm upgrade")
    first = cluster.start("upgrade", "--limit=cp1")
    kubeadm.wait()
    cluster.commands.take()
    cluster.play("upgrade", "--limit=cp2").fails("cp2: another run holds the cluster's control planes: upgrade")
    assert cluster.commands.take() == []
    kubeadm.release()
    first.wait().ok()
    assert (
        cluster.api.find("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/nodename-kube-control-plane")
        is None
    )


@pytest.mark.usefixtures("worker")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_a_drain_ends_with_its_run(cluster, number):
    drain = cluster.commands.hold("cp1 kubectl drain")
    run = cluster.start("drain", nodename_targets="old", drain_retries=3)
    drain.wait()
    os.killpg(run.pid, number)
    drain.wait_until_killed()
    assert cluster.pods() == ["app"]


@pytest.mark.usefixtures("worker")
def test_a_drain_does_not_cordon_again_after_an_uncordon(cluster):
    drain = cluster.commands.hold("cp1 kubectl drain")
    cluster.commands.fail("cp1 kubectl drain")
    run = cluster.start("drain", nodename_targets="old", drain_retries=3)
    drain.wait()
    cluster.api.kubectl("uncordon", "old")
    drain.release()
    run.wait().fails("was uncordoned during its drain")
    assert (cluster.pods(), cluster.nodes()["old"]["spec"].get("unschedulable")) == (["app"], None)


@pytest.mark.slow
def test_a_resumed_rename_drains_again_and_keeps_a_new_label(cluster, worker):
    cluster.commands.fail("w1 systemctl stop kubelet")
    rename(cluster).wait().fails()
    cluster.api.request("PATCH", NODE, {"metadata": {"labels": {"added": "later"}}, "spec": {"unschedulable": None}})
    cluster.add_pod("db", "old", {"app": "db"})
    budget = protect(cluster.api, "db")
    cluster.commands.take()

    rename(cluster, drain_timeout="1s").wait().fails("These pods block it: default/db")
    assert [line for line in cluster.commands.take() if line.startswith("w1 ")] == []

    cluster.api.request("DELETE", budget)
    worker.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--cloud-provider=external\n")
    rename(cluster).wait().ok()
    node = cluster.nodes()[worker.ec2_name]
    assert node["metadata"]["labels"]["added"] == "later"
    assert [taint["key"] for taint in node["spec"]["taints"]] == ["node.cloudprovider.kubernetes.io/uninitialized"]


@pytest.mark.slow
def test_a_resumed_upgrade_drains_again(cluster):
    cluster.vars.update(drain_retries=0, nodename_kube_source="binary")
    cluster.add_joined("cp1", control_plane=True)
    host = cluster.add_joined("w1", version=OLD, node="old")
    cluster.add_pod("app", "old")
    cluster.commands.fail("w1 download kubelet")
    cluster.play("upgrade", "--limit=w1").fails()
    assert "cp1 kubectl drain old" in cluster.commands.take()
    cluster.api.kubectl("uncordon", "old")
    cluster.add_pod("db", "old", {"app": "db"})
    protect(cluster.api, "db")

    cluster.play("upgrade", "--limit=w1", drain_timeout="1s").fails("These pods block it: default/db")
    assert "w1 systemctl restart kubelet" not in cluster.commands.take()
    assert (host.version("kubelet"), cluster.pods()) == (OLD, ["db"])


def test_install_resets_no_host_whose_join_has_since_finished(cluster, worker):
    worker.write("/var/lib/nodename/join-pending", "")
    cluster.play("install").ok()
    assert (cluster.commands.take().count("w1 kubeadm reset"), cluster.pods()) == (0, ["app"])
    cluster.assert_in_service(worker, "old")


def test_install_drains_before_it_starts_a_join_over(cluster, worker):
    worker.write("/var/lib/nodename/join-pending", "")
    worker.kubelet.stop()
    cluster.play("install", "--limit=w1").ok()
    ran = cluster.commands.take()
    assert ran.index("cp1 kubectl drain old") < ran.index("w1 kubeadm reset") < ran.index("cp1 kubectl uncordon old")
    cluster.assert_in_service(worker, "old")


@pytest.mark.slow
def test_a_busy_clusters_health_check_is_tried_again(cluster):
    host = cluster.add_joined("cp1", control_plane=True, version=OLD, nodename_kube_source="binary")
    late = '[ERROR CreateJob]: Job "upgrade-health-check" did not complete in 15s'
    cluster.commands.fail("cp1 kubeadm upgrade", late, times=math.inf)
    cluster.play("upgrade").fails("CreateJob")
    assert cluster.commands.take().count("cp1 kubeadm upgrade apply") == 4
    cluster.commands.mend()
    cluster.commands.fail("cp1 kubeadm upgrade", late)
    cluster.play("upgrade", env={"ANSIBLE_STRATEGY": "free"}).ok()
    cluster.assert_in_service(host, host.ec2_name, NEW)


def test_check_mode_on_a_play_changes_nothing(cluster, worker):
    role = {"name": "nodename.kube.rename", "rolespec_validate": False}
    path, nodes = cluster.folder / "play.json", cluster.nodes()
    path.write_text(
        json.dumps([{"hosts": "w1", "gather_facts": False, "check_mode": True, "tasks": [{"import_role": role}]}])
    )
    cluster.play(path).ok()
    assert (cluster.commands.take(), cluster.nodes(), worker.unfinished()) == ([], nodes, [])


@pytest.mark.parametrize("setting", ["nodename_api_timeout", "drain_pod_selector"])
def test_a_bad_setting_stops_the_install_before_its_first_change(cluster, setting):
    cluster.add("cp1", control_plane=True)
    host = cluster.add("w1", **{setting: "so on"})
    cluster.play("install").fails(f"w1: {setting} is 'so on'", "Nothing was changed")
    assert (cluster.commands.take(), host.has("/etc/default/kubelet")) == ([], False)
