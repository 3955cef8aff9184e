"""The playbook drain, beside one `kubectl drain` for each Node, all at once."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import measure
from tests.support import ansible
from tests.support.apiserver import ApiServer
from tests.support.fleet import through
from tests.support.hosts.objects import create_pod

NAMES = [f"n{number}" for number in range(10)]
PODS = 300


def _seconds_to_empty(api, drain):
    api.clear()
    for name in NAMES:
        api.create_node(name)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: create_pod(api, f"p{number}", NAMES[number % len(NAMES)], {}), range(PODS)))
    started = time.monotonic()
    drain(api)
    seconds = time.monotonic() - started
    assert not api.request("GET", "/api/v1/pods")["items"]
    return seconds


def _playbook(api):
    ansible.playbook("nodename.kube.drain", "-e", json.dumps({**through(api), "nodename_targets": NAMES})).ok()


def _kubectl(api):
    flags = ["--force", "--ignore-daemonsets", "--delete-emptydir-data"]
    with ThreadPoolExecutor(len(NAMES)) as pool:
        list(pool.map(lambda name: api.kubectl("drain", name, *flags), NAMES))


def full_nodes(folder):
    with ApiServer(folder / "drain-api") as api:
        ratios = [_seconds_to_empty(api, _playbook) / _seconds_to_empty(api, _kubectl) for _ in range(measure.ROUNDS)]
    result = measure.median_and_range(ratios, "times kubectl drain")
    measure.row(f"drain, {PODS} pods on {len(NAMES)} Nodes", result, "1")
