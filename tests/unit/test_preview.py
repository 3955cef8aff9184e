"""A plan's batches and layout, and install's summary."""

import json
from dataclasses import asdict
from types import SimpleNamespace

import pytest
from ansible.executor.playbook_executor import PlaybookExecutor

from ansible_collections.nodename.kube.plugins.plugin_utils._model import screen
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.preview import batches, rollout
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.preview.evictions import Drain
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.install import report
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.install.install_plan import InstallPlan


def long(kind, number):
    return f"{kind}-{number}-".ljust(63, "x")


@pytest.mark.parametrize("sizes", [["20%"], ["1", "29%"], ["0"], ["2", "-1"], ["0%"], ["3", "100%"], ["500"]])
@pytest.mark.parametrize("count", [0, 1, 7, 100])
def test_the_batches_are_ansibles(sizes, count):
    hosts = [f"h{number}" for number in range(count)]
    executor = SimpleNamespace(_inventory=SimpleNamespace(get_hosts=lambda *_, **__: list(hosts)))
    play = SimpleNamespace(hosts="all", order=None, serial=sizes)
    assert batches.split(hosts, sizes) == PlaybookExecutor._get_serialized_batches(executor, play)


def test_a_finished_host_keeps_its_place_in_a_batch():
    parts = {name: rollout.Part(name == "cp", [] if name in "ab" else [name]) for name in ("a", "b", "c", "cp", "d")}
    assert rollout.turns(parts, ["1", "2"]) == [["cp"], ["c"], ["d"]]


def test_a_plan_for_5000_hosts_with_long_names_fits_a_screen():
    names = [long("host", number) for number in range(5000)]
    pods = {name: [f"default/{long('pod', name[5:9])}"] * 30 for name in names}
    held = pods[names[0]]
    obstacles = [
        {"budget": f"default/b{number}", "pods": held, "nodes": names[:1], "blocks": True, "reason": "it says so"}
        for number in range(40)
    ]
    found = {"pods": pods, "unowned": held, "with_empty_dir": held, "obstacles": obstacles, "unchecked": ""}
    context = SimpleNamespace(name="a", diff=False, api_by=lambda route: lambda *_: {"forecast": found})
    parts = {
        name: rollout.Part(number < 3, [name, name, "v1.34.3"], Drain(name, True, "", False, True), ["It is so"])
        for number, name in enumerate(names)
    }
    planned = rollout.plan(context, "cp", parts, "1,20%", "Plan.", ("HOST", "NODE", "TO"))
    text, problem = json.loads(planned["plan"])
    lines, flat = text.splitlines(), " ".join(text.split())
    assert (len(lines) <= 36, max(map(len, lines)) <= 100) == (True, True), text
    assert f"1 30 {names[0]} {names[0]} v1.34.3" in flat
    for words in ("and 4994 more hosts", "Pods to evict (150000)", "In all, 40 budgets"):
        assert words in flat
    assert "3 control planes, one at a time; then 4997 workers in 1 batch of 1, 5 batches of 999, 1 batch of 1" in flat
    assert "because of 40 PodDisruptionBudgets: default/b0" in problem


@pytest.mark.parametrize(("count", "last"), [(12, "11"), (13, "and 1 more host"), (40, "and 28 more hosts")])
def test_a_table_counts_what_it_leaves_out(count, last):
    rows = [[str(number)] for number in range(count)]
    assert screen.table(["N"], rows, "host")[-1] == last
    assert len(screen.table(["N"], rows)) == count + 1


def test_the_summary_puts_trouble_first():
    def outcome(name, waited, **plan):
        whole = json.dumps(asdict(InstallPlan(old_version="v1.34.1", **plan)))
        return report.outcome(name, {"name": name, "whole_plan": whole, "decision": '{"version": ""}'}, waited)

    outcomes = [
        outcome("old", {"skipped": True}),
        outcome("new", {"ready": False}, join=True),
        outcome("late", {"failed": True}, join=True),
        outcome("broken", None, join=True),
    ]
    lines = [" ".join(line.split()) for line in report.summary(outcomes, "", "cp").splitlines()]
    assert lines[0] == "Summary: 1 of 4 hosts Ready; 2 failed, 1 joined, 1 had joined."
    assert lines[3:7] == [
        "late late v1.34.1 failed -",
        "broken broken v1.34.1 failed -",
        "new new v1.34.1 joined no network",
        "old old v1.34.1 had joined Ready",
    ]
    assert "wait for a network plugin" in lines[8]
