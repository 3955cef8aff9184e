"""The user's task files, in each playbook that takes hosts down."""

import json

import pytest

from tests.support.kubernetes import OLD

WHEN = ("before_drain", "before_uncordon", "after_uncordon")


@pytest.fixture
def hooks(cluster, tmp_path):
    """Each file notes what it sees of the Node. One fails for as long as a file of its name ends in .fails."""
    kubectl = f"{cluster.api.bin / 'kubectl'} --kubeconfig={cluster.api.kubeconfig}"
    cordoned = f"$({kubectl} get nodes -o jsonpath='{{..unschedulable}}')"
    for when in WHEN:
        names = "{{ inventory_hostname }} {{ kube_node_name }}"
        script = f'test ! -e {when}.fails && echo "{when} {names} {cordoned}" >>log'
        task = {"ansible.builtin.shell": {"cmd": script, "chdir": str(tmp_path)}, "delegate_to": "localhost"}
        (tmp_path / f"{when}.yml").write_text(json.dumps([task]))
        cluster.vars[f"nodename_tasks_{when}"] = str(tmp_path / f"{when}.yml")
    cluster.add_joined("cp1", control_plane=True)
    return lambda: [" ".join(line.split()) for line in (tmp_path / "log").read_text().splitlines()]


def test_a_hook_that_fails_stops_the_upgrade_and_the_next_run_goes_on(cluster, hooks, tmp_path):
    workers = [cluster.add_joined(name, version=OLD, node=f"node-{name}") for name in ("w1", "w2")]
    cluster.vars.update(nodename_kube_source="binary", nodename_serial=1)
    (tmp_path / "before_uncordon.fails").touch()
    cluster.play("upgrade", nodename_hosts="kube_node").fails("nodename_tasks_before_uncordon")
    assert (hooks(), workers[1].version("kubelet")) == (["before_drain w1 node-w1"], OLD)
    (tmp_path / "before_uncordon.fails").unlink()
    cluster.play("upgrade", nodename_hosts="w1").ok()
    assert hooks()[1:] == [
        "before_drain w1 node-w1 true",
        "before_uncordon w1 node-w1 true",
        "after_uncordon w1 node-w1",
    ]
    cluster.assert_in_service(workers[0], "node-w1")


@pytest.mark.slow
def test_rename_and_remove_run_them_for_the_host(cluster, hooks):
    cluster.add_joined("w1", node="old")
    run = cluster.play("remove", nodename_targets="w1", nodename_tasks_before_drain="missing.yml")
    run.fails("nodename_tasks_before_drain names", "No Node was touched")
    cluster.play("rename", nodename_hosts="w1", kube_node_name="new").ok()
    cluster.play("remove", nodename_targets="new").ok()
    assert hooks() == [
        "before_drain w1 new",
        "before_uncordon w1 new true",
        "after_uncordon w1 new",
        "before_drain w1 new",
    ]
