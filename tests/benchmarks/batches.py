"""Work that is done once for a whole fleet."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import botocore.client
from moto.ec2.responses import EC2Response

from ansible_collections.nodename.kube.plugins.module_utils._aws.ec2_api import describe
from tests.benchmarks import measure
from tests.benchmarks.measure import row
from tests.support import ansible
from tests.support.apiserver import ApiServer, node_object
from tests.support.moto_server import REGION, MotoServer

NODES = 5000
INSTANCES = 1000
DEAD = 50


def large_node(number):
    """About 8 kB, most of it the list of images, as on a real Node."""
    address = f"10.0.{number // 256}.{number % 256}"
    name = f"ip-{address.replace('.', '-')}.eu-west-1.compute.internal"
    names = [
        [f"registry.example.com/team/app{n}@sha256:{n:064x}", f"registry.example.com/team/app{n}:1.0"]
        for n in range(40)
    ]
    images = [{"names": each, "sizeBytes": 123456789} for each in names]
    return node_object(name, f"aws:///eu-west-1a/i-{number:017x}", [address], status={"images": images})


def _identifier(number, node):
    name = node["metadata"]["name"]
    forms = (
        name,
        name.partition(".")[0],
        f"i-{number:017x}",
        node["spec"]["providerID"],
        node["status"]["addresses"][0]["address"],
    )
    return forms[number % len(forms)]


def matching(folder):
    nodes = [large_node(number) for number in range(NODES)]
    (folder / "identifiers.json").write_text(json.dumps([_identifier(*each) for each in enumerate(nodes)]))
    with ApiServer(folder / "api") as api:
        with ThreadPoolExecutor(4) as pool:
            sizes = list(pool.map(lambda node: len(json.dumps(api.request("POST", "/api/v1/nodes", node))), nodes))
        identifiers = f"{{{{ lookup('file', '{folder}/identifiers.json') | from_json }}}}"
        config = {"kubeconfig": str(api.kubeconfig)}
        tasks = {
            "own": {
                "nodename.kube.node_info": {"identifiers": identifiers, "kubectl": str(api.bin / "kubectl"), **config}
            },
            "peer": {"kubernetes.core.k8s_info": {"kind": "Node", **config}},
        }
        options = ("--connection=local", "-e", json.dumps({"ansible_python_interpreter": sys.executable}))
        own, peer = (
            measure.playbook(measure.write_play(folder / f"{name}.yml", [task]), "localhost,", *options, repeats=2)
            for name, task in tasks.items()
        )
    work = f"Match {NODES} identifiers to {NODES} Nodes of {sum(sizes) / NODES / 1000:.0f} kB"
    row(work, f"{peer.cpu / own.cpu:.1f} times less CPU, {own.memory:.0f} MB", "5 times, 200 MB")
    row("  k8s_info, listing only", f"{peer.memory:.0f} MB")


def ec2_api(folder):
    with MotoServer() as moto:
        ids = [instance["InstanceId"] for instance in moto.launch(INSTANCES)]
        call = botocore.client.BaseClient._make_api_call
        with mock.patch.object(botocore.client.BaseClient, "_make_api_call", autospec=True, side_effect=call) as calls:
            assert len(describe(ids, region=REGION, endpoint_url=moto.endpoint)["instances"]) == INSTANCES
    row(f"{INSTANCES} instances from the EC2 API", f"{calls.call_count} calls", "5 calls")


def prune(folder):
    """The calls are counted where moto receives them."""
    down = {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}
    with ApiServer(folder / "api") as api, MotoServer() as moto:
        ids = [instance["InstanceId"] for instance in moto.launch(DEAD + 200)]
        moto.client().terminate_instances(InstanceIds=ids[:DEAD])
        ids += [f"i-{number:017x}" for number in range(len(ids), NODES)]
        nodes = [
            node_object(f"node-{number:04}", f"aws:///eu-west-1a/{each}", status=down if number < DEAD else {})
            for number, each in enumerate(ids)
        ]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda node: api.request("POST", "/api/v1/nodes", node), nodes))
        given = json.dumps({"nodename_kubeconfig": str(api.kubeconfig), "nodename_kubectl": str(api.bin / "kubectl")})
        with mock.patch.object(EC2Response, "call_action", autospec=True, side_effect=EC2Response.call_action) as calls:
            ansible.playbook("nodename.kube.prune", "-e", given, env=moto.env).ok()
        assert len(api.request("GET", "/api/v1/nodes")["items"]) == NODES - DEAD
    row(f"Prune {DEAD} dead among {NODES} Nodes", f"{calls.call_count} EC2 calls", "5 calls")
