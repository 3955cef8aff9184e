"""How soon the playbook events cordons and empties Nodes, beside kubectl on the same API server."""

import contextlib
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from ansible_collections.nodename.kube.plugins.module_utils._core.wait import every, wait_until
from tests.benchmarks.measure import REPEATS, ROUNDS, median_and_range, row
from tests.support import ansible
from tests.support.apiserver import ApiServer
from tests.support.event_loop import PODS, add_node, add_pod, pods, started
from tests.support.event_queue import DELETE, RECEIVE, EventQueue, instance, lifecycle, spot
from tests.support.fleet import through
from tests.support.pods import protect

NODES, PODS_EACH, WARNINGS, PLUGIN_SECONDS = 10, 30, 100, 1
DRAIN = ("--force", "--ignore-daemonsets", "--delete-emptydir-data")


def _await(look):
    assert wait_until(look, bool, every(0.005, 120))


def _timed(work, *args):
    start = time.monotonic()
    work(*args)
    return time.monotonic() - start


@contextlib.contextmanager
def _cordons(api):
    """When each Node was first seen cordoned, by a watch."""
    seen, argv = {}, [api.bin / "kubectl", f"--kubeconfig={api.kubeconfig}", "get", "--raw", "/api/v1/nodes?watch=1"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:

        def follow():
            for line in watch.stdout:
                if (node := json.loads(line)["object"])["spec"].get("unschedulable"):
                    seen.setdefault(node["metadata"]["name"], time.monotonic())

        reader = threading.Thread(target=follow)
        reader.start()
        try:
            yield seen
        finally:
            watch.kill()
            reader.join()


def _handler(api, queue, folder, **more):
    variables = {**through(api), "nodename_queue_url": queue.url, **more}
    return started(["ansible-playbook", "nodename.kube.events", "-e", json.dumps(variables)], queue.env, folder / "log")


def _fill(api, numbers, app="web"):
    for number in numbers:
        api.create_node(f"n{number}", f"aws:///eu-west-1a/{instance(number)}")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: [add_pod(api, f"p{n}-{m}", f"n{n}", app) for m in range(PODS_EACH)], numbers))


def _to_cordon(api, queue, cordons, first):
    """In each round, our time as a multiple of kubectl's."""
    ratios = []
    for number in range(first, first + 2 * ROUNDS, 2):
        add_node(api, number)
        add_node(api, number + 1)
        time.sleep(1)
        theirs, name, start = _timed(api.kubectl, "cordon", f"n{number + 1}"), f"n{number}", time.monotonic()
        queue.send(spot(instance(number)))
        _await(lambda name=name: name in cordons)
        ratios.append((cordons[name] - start) / theirs)
    return median_and_range(ratios, "times kubectl cordon")


def _to_empty(api, queue, first):
    ours, theirs = range(first, first + NODES), range(first + NODES, first + 2 * NODES)
    _fill(api, [*ours, *theirs])
    with ThreadPoolExecutor(NODES) as pool:
        kubectl = _timed(lambda: list(pool.map(lambda number: api.kubectl("drain", f"n{number}", *DRAIN), theirs)))
    deleted, start = len(queue.made(DELETE)), time.monotonic()
    queue.send(*(lifecycle(instance(number)) for number in ours))
    _await(lambda: len(queue.made(DELETE)) == deleted + NODES)
    ratio = (time.monotonic() - start) / kubectl
    assert pods(api) == set()
    return ratio


def event_latency(folder):
    """The handler is polling already, as a service would be."""
    with ApiServer(folder / "events-api") as api, EventQueue() as queue, contextlib.ExitStack() as stack:
        cordons = stack.enter_context(_cordons(api))
        stack.enter_context(_handler(api, queue, folder, nodename_queue_time="1h"))
        _await(lambda: queue.made(RECEIVE))
        row("events, from a spot warning to its cordon", _to_cordon(api, queue, cordons, 100), "at most 5")
        api.request("DELETE", PODS, {"gracePeriodSeconds": 0})
        ratios = [_to_empty(api, queue, 1000 + 100 * each) for each in range(REPEATS)]
        row(
            f"events, {NODES * PODS_EACH} pods on {NODES} Nodes",
            median_and_range(ratios, "times kubectl drain"),
            "at most 1",
        )
        _fill(api, range(NODES), "held")
        protect(api, "held")
        queue.send(*(lifecycle(instance(number)) for number in range(NODES)))
        row(f"events, to a cordon during {NODES} blocked drains", _to_cordon(api, queue, cordons, 200), "at most 5")


def _with_slow_plugin(api, folder):
    """A kubeconfig whose credential plugin takes a while, and the file that has a line for each of its runs."""
    runs, plugin, version = folder / "plugin-runs", folder / "plugin", "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": api.token}})
    plugin.write_text(f"#!/bin/sh\necho >> '{runs}'\nsleep {PLUGIN_SECONDS}\necho '{credential}'\n")
    plugin.chmod(0o755)
    path = api.write_kubeconfig(folder / "slow-kubeconfig")
    config = json.loads(path.read_text())
    config["users"][0]["user"] = {"exec": {"apiVersion": version, "command": str(plugin), "interactiveMode": "Never"}}
    path.write_text(json.dumps(config))
    return path, runs


def spot_warnings(folder):
    """The warnings wait in the queue, and the time counts from the start of ansible-playbook."""
    with ApiServer(folder / "events-api") as api, EventQueue() as queue, _cordons(api) as cordons:
        for number in range(WARNINGS):
            add_node(api, number)
        queue.send(*(spot(instance(number)) for number in range(WARNINGS)))
        kubeconfig, runs = _with_slow_plugin(api, folder)
        variables = {**through(api), "nodename_kubeconfig": str(kubeconfig), "nodename_queue_url": queue.url}
        start = time.monotonic()
        ansible.playbook("nodename.kube.events", "-e", json.dumps(variables), env=queue.env).ok()
        assert (len(cordons), pods(api), queue.counts()) == (WARNINGS, set(), (0, 0))
    taken = (max(cordons.values()) - start) / PLUGIN_SECONDS
    row(
        f"events, {WARNINGS} spot warnings, to the last cordon",
        f"{taken:.1f} times the credential plugin",
        "at most 10",
    )
    row("events, runs of that plugin", str(runs.read_text().count("\n")), "at most 3")
