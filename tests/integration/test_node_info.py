"""node_info and the kubectl adapter, against a real API server."""

import json
import sys

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES, PAGE_SIZE, ApiError
from ansible_collections.nodename.kube.plugins.module_utils._kube.drain import Attempt, drain
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from tests.support.ansible import playbook
from tests.support.apiserver import free_ports

KUBEADM, KOPS, EKS, GONE = (f"i-{digit * 17}" for digit in "abcd")
SUFFIX = "eu-west-1.compute.internal"
FARGATE = f"fargate-ip-10-0-0-5.{SUFFIX}"


def connect(api, kubeconfig=None, **options):
    return Kubectl(api.bin / "kubectl", kubeconfig or api.kubeconfig, **options)


def dead_kubeconfig(api, folder):
    return api.write_kubeconfig(folder / "dead", server=f"https://127.0.0.1:{free_ports(1)[0]}")


def node_info(api, folder, **calls):
    """Call the module once for each keyword, in one run in check mode, and return the results by keyword."""
    defaults = {"kubectl": str(api.bin / "kubectl"), "kubeconfig": str(api.kubeconfig)}
    tasks = [
        {"nodename.kube.node_info": {**defaults, **options}, "register": f"got_{name}", "ignore_errors": True}
        for name, options in calls.items()
    ]
    results = ", ".join(f"'{name}': got_{name}" for name in calls)
    save = {"content": "{{ {" + results + "} | to_json }}", "dest": str(folder / "results.json")}
    tasks.append({"ansible.builtin.copy": save, "check_mode": False})
    (folder / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    run = playbook(
        folder / "play.yml", "--check", "-e", json.dumps({"ansible_python_interpreter": sys.executable})
    ).ok()
    assert api.token not in run.output
    return json.loads((folder / "results.json").read_text())


def test_a_mixed_fleet(api, tmp_path):
    text = f"{{{{ 6 * 7 }}}} $(touch {tmp_path}/ran)"
    api.create_node("ip-10-0-0-1.corp.example.com", f"aws:///eu-west-1a/{KUBEADM}", ["10.0.0.1", "fd00::1"])
    api.create_node(KOPS, None, ["10.0.0.2", ("InternalDNS", f"ip-10-0-0-2.{SUFFIX}")])
    api.create_node("ip-10-0-0-3", "k3s://ip-10-0-0-3", ["10.0.0.3"])
    api.create_node(f"ip-10-0-0-4.{SUFFIX}", f"aws:///eu-west-1a/{EKS}", ["10.0.0.4"])
    api.create_node(FARGATE, f"aws:///eu-west-1a/abc123/{FARGATE}", ["10.0.0.5"])
    api.create_node("w1.blue", f"aws:///{text}", [("Hostname", text)], annotations={"nodename.kube/cordoned-by": text})
    api.request("POST", "/api/v1/nodes", {"metadata": {"name": "w1.green"}})
    expected = [
        (KUBEADM, "ip-10-0-0-1.corp.example.com", "provider_id"),
        ("FD00:0::1", "ip-10-0-0-1.corp.example.com", "address"),
        (f"ip-10-0-0-1.{SUFFIX} corp.example.com", "ip-10-0-0-1.corp.example.com", "name"),
        (f"{KOPS}.{SUFFIX}", KOPS, "instance_id"),
        (f"ip-10-0-0-2.{SUFFIX}", KOPS, "alias"),
        (f"ip-10-0-0-3.{SUFFIX}", "ip-10-0-0-3", "prefix"),
        ("k3s://ip-10-0-0-3", "ip-10-0-0-3", "provider_id"),
        ({"instance_id": EKS, "names": ["w1"]}, f"ip-10-0-0-4.{SUFFIX}", "provider_id"),
        ("10.0.0.5", FARGATE, "address"),
    ]
    identifiers = [identifier for identifier, _, _ in expected]
    stale = {"instance_id": GONE, "addresses": ["10.0.0.4"]}
    got = node_info(
        api,
        tmp_path,
        found={"identifiers": [GONE, *identifiers], "allow_missing": True},
        listed={},
        bad={"identifiers": [GONE, KOPS, "w1", stale, *(f"absent{number}" for number in range(20))]},
        ambiguous={"identifiers": ["w1"], "allow_missing": True},
        down={"identifiers": [KOPS], "allow_missing": True, "kubeconfig": str(dead_kubeconfig(api, tmp_path))},
    )

    assert [(each["identifier"], each["name"], each["matched_by"]) for each in got["found"]["matches"]] == expected
    assert (got["found"]["missing"], got["found"]["changed"]) == ([GONE], False)

    nodes = {node["name"]: node for node in got["listed"]["nodes"]}
    assert len(nodes) == 7
    assert nodes[FARGATE]["fargate"]
    assert nodes["w1.blue"]["aliases"] == [text] == [nodes["w1.blue"]["cordoned_by"]]
    assert not (tmp_path / "ran").exists()

    for part in (f"No Node matches '{GONE}'", "'w1.blue', 'w1.green'", f"belongs to {EKS}", "3 more are listed"):
        assert part in got["bad"]["msg"]
    assert len(got["bad"]["failures"]) == 23
    assert got["ambiguous"]["failed"]
    assert got["down"]["failed"]
    assert "Check that the API server is running" in got["down"]["msg"]


def test_one_paged_list_serves_every_identifier(api, tmp_path):
    names = [f"w{number}" for number in range(PAGE_SIZE + 1)]
    for name in names:
        api.create_node(name)
    before = api.node_requests()
    got = node_info(api, tmp_path, everything={"identifiers": names})
    assert [each["name"] for each in got["everything"]["matches"]] == names
    assert api.node_requests() - before == 2


def test_reasons_from_a_real_server(api, tmp_path):
    created = api.create_node("w1")
    api.kubectl("label", "node", "w1", "a=b")
    kubectl = connect(api)
    assert kubectl.get("/api/v1/nodes/w1")["metadata"]["labels"]["a"] == "b"
    assert kubectl.get("/api/v1/nodes/w2") is None
    assert kubectl.get("/apis/absent.example.com/v1/things/a") is None
    stranger = connect(api, api.write_kubeconfig(tmp_path / "stranger", token="unknown"))
    api.put("/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "nobody"}})
    nobody = connect(
        api, api.write_kubeconfig(tmp_path / "nobody", token=api.kubectl("create", "token", "nobody").strip())
    )
    calls = {
        "AlreadyExists": lambda: kubectl.request("POST", NODES, {"metadata": {"name": "w1"}}),
        "Conflict": lambda: kubectl.request("PUT", f"{NODES}/w1", created),
        "Forbidden": nobody.nodes,
        "Unauthorized": stranger.nodes,
        "Unreachable": connect(api, dead_kubeconfig(api, tmp_path)).nodes,
    }
    for reason, call in calls.items():
        with pytest.raises(ApiError) as caught:
            call()
        assert caught.value.reason == reason, caught.value


def test_another_server_takes_over_and_drains(api, tmp_path):
    api.create_node("w1")
    pod = {"metadata": {"name": "p"}, "spec": {"nodeName": "w1", "containers": [{"name": "c", "image": "none"}]}}
    api.request("POST", "/api/v1/namespaces/default/pods", pod)
    kubectl = connect(api, dead_kubeconfig(api, tmp_path), servers=[api.url])
    assert [node["name"] for node in kubectl.nodes()] == ["w1"]
    drain(kubectl, ["w1"], "drain", [Attempt(timeout=60, grace_period=0, delay=0, evict=True)], False)
    assert api.find("/api/v1/namespaces/default/pods/p") is None


def test_a_server_lost_in_the_middle_of_a_list(api):
    for name in ("w1", "w2"):
        api.create_node(name)
    lost, resumed = (connect(api).items("/api/v1/nodes", limit=1) for _ in range(2))
    next(lost), next(resumed)
    api.stop_api()
    with pytest.raises(ApiError, match="Check that the API server is running"):
        next(lost)
    api.start_api()
    assert [node["metadata"]["name"] for node in resumed] == ["w2"]
