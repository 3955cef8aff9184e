"""audit_cluster and the inventory plugin, beside the least that any reader of the Nodes must do."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import measure
from tests.benchmarks.batches import NODES, large_node
from tests.benchmarks.measure import row
from tests.support.apiserver import ApiServer
from tests.support.fleet import through

FEW_NODES = 20
_FETCH = """
import json, subprocess, sys
token = ""
while token is not None:
    path = f"/api/v1/nodes?limit=1000&continue={token}"
    token = json.loads(subprocess.check_output([*sys.argv[1:], "get", "--raw", path]))["metadata"].get("continue")
"""


def _add(api, number):
    """A Node, with its Lease and its CSINode."""
    node = large_node(number)
    metadata = {"name": node["metadata"]["name"]}
    api.request("POST", "/api/v1/nodes", node)
    lease = {"metadata": metadata, "spec": {"renewTime": "2100-01-01T00:00:00.000000Z"}}
    api.request("POST", "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases", lease)
    drivers = [{"name": "ebs.csi.aws.com", "nodeID": f"i-{number:017x}"}]
    api.request("POST", "/apis/storage.k8s.io/v1/csinodes", {"metadata": metadata, "spec": {"drivers": drivers}})


def _commands(api, folder):
    kubectl, source = api.bin / "kubectl", folder / "all.nodename.yml"
    options = {"plugin": "nodename.kube.cluster", "kubeconfig": str(api.kubeconfig), "kubectl": str(kubectl)}
    source.write_text(json.dumps(options))
    empty = measure.write_play(folder / "empty.yml", [], hosts="localhost")
    variables = json.dumps({**through(api), "nodename_report": str(folder / "report.json")})
    return {
        "fetch": [sys.executable, "-c", _FETCH, kubectl, f"--kubeconfig={api.kubeconfig}"],
        "audit_cluster": ["ansible-playbook", "nodename.kube.audit_cluster", "-e", variables],
        "The inventory plugin": ["ansible-playbook", empty, "-i", source],
    }


def _beyond_start_up(with_one_node, with_all_nodes):
    start_up, whole = (measure.command(*argv) for argv in (with_one_node, with_all_nodes))
    return whole._replace(cpu=whole.cpu - start_up.cpu)


def small_cluster(folder):
    """Here start-up is nearly all of the cost."""
    with ApiServer(folder) as api:
        for number in range(FEW_NODES):
            _add(api, number)
        sides = (_commands(api, folder)["audit_cluster"], ["ansible-playbook", folder / "empty.yml"])
        rounds = [[measure.command(*argv, repeats=2).cpu for argv in sides] for _ in range(measure.ROUNDS)]
    assert json.loads((folder / "report.json").read_text())["totals"]["healthy"] == FEW_NODES
    ratio = measure.median_and_range([audit / empty for audit, empty in rounds], "times an empty playbook")
    row(f"audit_cluster on {FEW_NODES} Nodes", ratio, "1.8 times")


def large_cluster(folder):
    with ApiServer(folder / "small") as small, ApiServer(folder / "large") as large:
        _add(small, 0)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: _add(large, number), range(NODES)))
        one, whole = _commands(small, folder / "small"), _commands(large, folder / "large")
        rounds = [{name: _beyond_start_up(one[name], whole[name]) for name in whole} for _ in range(measure.ROUNDS)]
    assert json.loads((folder / "large" / "report.json").read_text())["totals"]["healthy"] == NODES
    for name in list(whole)[1:]:
        ratio = measure.median_and_range([costs[name].cpu / costs["fetch"].cpu for costs in rounds], "times the fetch")
        memory = max(costs[name].memory for costs in rounds)
        row(f"{name} on {NODES} Nodes", f"{ratio}, {memory:.0f} MB", "3 times, 250 MB")
