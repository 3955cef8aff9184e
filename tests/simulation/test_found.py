"""Histories that once broke an invariant, played as they are."""

import pytest

from tests.simulation.history import Course, History
from tests.simulation.judge import DAY
from tests.simulation.mishaps import AddressPassesOn
from tests.simulation.run import staged
from tests.simulation.upkeep_history import UpkeepHistory
from tests.simulation.world import Shape

WHOLE = Course(None, 0, None, "ends")


@pytest.fixture
def history():
    with staged():
        history = History()
        history.build(Shape(), -1, None)
        yield history


def test_a_drain_during_the_reset_of_a_rename_holds_for_the_new_node(history):
    history.user_takes_a_host_down("rename", None, Course(None, 0, None, "waits"))
    (rename,) = history.runs
    go_on_until("rename.replace_node", history, rename)
    history.user_drains("drain", (None, "id"), 0, WHOLE)
    history.teardown()
    node = history.world.node_of(history.at(None)[0])
    assert (rename.error, node["metadata"]["annotations"].get("nodename.kube/cordoned-by")) == ("", "drain")


def test_a_machine_that_takes_a_hosts_address_after_the_checks_does_not_get_its_turn():
    with staged():
        history = UpkeepHistory()
        history.build(Shape(provider_ids=False, ids_in_inventory=False), 0, None)
        history.user_reconfigures(None, Course(None, 18, AddressPassesOn(False, False, None, 700), "ends"))
    assert "no longer answers as the machine that was checked" in history.judge.run.error


def test_a_repeated_remove_spares_a_successor_that_is_named_after_its_instance():
    with staged():
        history = History()
        history.build(Shape(named_by_id=True, ids_in_inventory=False), -1, None)
        history.user_removes((None, "host"), True, WHOLE)
        history.user_removes_it_again(Course(AddressPassesOn(True, False, None, 700), 0, None, "ends"))
    assert "which was removed within the last day" in history.judge.run.error


def test_a_name_with_an_instance_id_still_means_its_machine_after_a_rename():
    with staged():
        history = History()
        history.build(Shape(named_by_id=True, ids_in_inventory=False), -1, None)
        history.user_takes_a_host_down("rename", None, WHOLE)
        history.user_removes((None, "name"), False, WHOLE)
    assert (history.judge.run.error, history.world.node_of(history.at(None)[0])) == ("", None)


def waiting_before(step, history, workflow):
    waits = Course(None, 0, None, "waits")
    if workflow == "remove":
        history.user_removes((None, "address"), False, waits)
    else:
        history.user_takes_a_host_down("rename", None, waits)
    (run,) = history.runs
    go_on_until(step, history, run)
    return run


def go_on_until(step, history, run):
    while not run.next.endswith(step):
        assert run.error is None
        history.go_on(run, 1)


@pytest.mark.parametrize("step", ["etcd.note_members", "rolling.confirm", "remove_member"])
@pytest.mark.parametrize(("workflow", "reset"), [("remove", "remove.reset"), ("rename", "rename.leave")])
def test_a_resumed_run_spares_the_etcd_member_of_its_hosts_successor(workflow, reset, step):
    with staged():
        history = History()
        history.build(Shape(control_planes=3, stacked=True, ids_in_inventory=False), 0, None)
        history.end(waiting_before(reset, history, workflow))
        run = waiting_before("etcd.note_members", history, workflow)
        go_on_until(step, history, run)
        history.a_waiting_run_goes_on(AddressPassesOn(False, False, None, 0), 0, 999)
    assert history.at(None)[-1] in history.world.members
    assert "that was checked" in run.error


@pytest.mark.parametrize(("workflow", "step"), [("remove", "remove.delete"), ("rename", "rename.replace_node")])
def test_a_node_that_a_successor_has_taken_over_is_not_deleted(workflow, step):
    with staged():
        history = History()
        history.build(Shape(provider_ids=False, ids_in_inventory=False), -1, None)
        run = waiting_before(step, history, workflow)
        history.a_waiting_run_goes_on(AddressPassesOn(False, False, None, 60), 0, 999)
    assert history.world.node_of(history.at(None)[-1])
    assert "no longer the one that was checked" in run.error


def test_the_day_for_which_a_successor_is_spared_counts_from_the_deletion():
    with staged():
        history = History()
        history.build(Shape(named_by_id=True, ids_in_inventory=False), -1, None)
        run = waiting_before("remove.delete", history, "remove")
        history.a_waiting_run_goes_on(AddressPassesOn(False, False, None, DAY), 0, 999)
        history.user_removes_it_again(WHOLE)
    assert run.error == ""
    assert "which was removed within the last day" in history.judge.run.error
