"""audit_cluster and the inventory plugin, beside the least that any reader of the Nodes must do."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import measure
from tests.benchmarks.batches import NODES, large_node
from tests.benchmarks.measure import row
from tests.support.apiserver import ApiServer
from tests.support.fleet import through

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


def large_cluster(folder):
    with ApiServer(folder / "api") as api:
        kubectl, source, empty = api.bin / "kubectl", folder / "all.nodename.yml", folder / "empty.yml"
        options = {"plugin": "nodename.kube.cluster", "kubeconfig": str(api.kubeconfig), "kubectl": str(kubectl)}
        source.write_text(json.dumps(options))
        empty.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False}]))
        variables = json.dumps({**through(api), "nodename_report": str(folder / "report.json")})
        commands = {
            "fetch": [sys.executable, "-c", _FETCH, kubectl, f"--kubeconfig={api.kubeconfig}"],
            "audit_cluster": ["ansible-playbook", "nodename.kube.audit_cluster", "-e", variables],
            "The inventory plugin": ["ansible-playbook", empty, "-i", source],
        }
        _add(api, 0)
        start_up = {name: measure.command(*argv, repeats=5) for name, argv in commands.items()}
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: _add(api, number), range(1, NODES)))
        whole = {name: measure.command(*argv, repeats=5) for name, argv in commands.items()}
    assert json.loads((folder / "report.json").read_text())["totals"]["healthy"] == NODES
    cpu = {name: whole[name].cpu - start_up[name].cpu for name in commands}
    for name in list(commands)[1:]:
        result = f"{cpu[name] / cpu['fetch']:.1f} times the fetch, {whole[name].memory:.0f} MB"
        row(f"{name} on {NODES} Nodes", result, "3 times, 250 MB")
