"""The planned repairs, applied to a real API server."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube import cluster_read, node_changes
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.nodename.kube.plugins.plugin_utils._components import cluster_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.decision import Decision

CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
DAEMON_SETS = "/apis/apps/v1/namespaces/kube-system/daemonsets"
FLAG = "--hostname-override=$(NODE_NAME)"
FROM_NODE = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}}
OTHER = {"name": "OTHER", "value": "$(NODE_NAME)"}


@pytest.fixture
def kubectl(api):
    yield Kubectl(str(api.bin / "kubectl"), str(api.kubeconfig), "", retry_seconds=0)
    api.request("DELETE", DAEMON_SETS)
    api.request("DELETE", f"{CONFIG_MAPS}?labelSelector=test")


def add_config_map(api, name, data):
    api.request("POST", CONFIG_MAPS, {"metadata": {"name": name, "labels": {"test": "yes"}}, "data": data})


def plan(kubectl, *decisions):
    found = cluster_read.read(kubectl, ["kube_proxy", "kube_proxy_config", "kubelet_config"])["cluster"]
    cluster = Cluster("", **found)
    return [
        repair._asdict() for repair in (*cluster_plan.kubelet(cluster, decisions), *cluster_plan.kube_proxy(cluster))
    ]


def repair(kubectl, *decisions):
    node_changes.patch(kubectl, plan(kubectl, *decisions))
    assert plan(kubectl, *decisions) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"command": ["kube-proxy"]}, {"command": ["kube-proxy", FLAG], "env": [FROM_NODE]}),
        ({"args": ["--hostname-override", "a"], "env": [OTHER]}, {"args": [FLAG], "env": [OTHER, FROM_NODE]}),
        ({"args": [FLAG], "env": [{"name": "NODE_NAME", "value": "a"}, OTHER]}, {"env": [FROM_NODE, OTHER]}),
        (
            {"command": ["sh", "-c", "kube-proxy --v=2 1>>/lög"]},
            {"command": ["sh", "-c", f"kube-proxy {FLAG} --v=2 1>>/lög"], "env": [FROM_NODE]},
        ),
    ],
)
def test_the_daemon_set_comes_to_follow_its_node(api, kubectl, before, after):
    labels = {"k8s-app": "kube-proxy"}
    containers = [{"name": "sidecar", "image": "a"}, {"name": "kube-proxy", "image": "b", **before}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    body = {"metadata": {"name": "kube-proxy"}, "spec": {"selector": {"matchLabels": labels}, "template": template}}
    sidecar, proxy = api.request("POST", DAEMON_SETS, body)["spec"]["template"]["spec"]["containers"]
    repair(kubectl)
    repaired = api.request("GET", f"{DAEMON_SETS}/kube-proxy")["spec"]["template"]["spec"]["containers"]
    assert repaired == [sidecar, {**proxy, **after}]


def test_shared_config_maps_lose_what_belongs_to_one_host(api, kubectl):
    add_config_map(api, "kube-proxy", {"config.conf": "hostnameOverride: a\nmode: ipvs\n", "kubeconfig.conf": "kept"})
    add_config_map(api, "kubelet-config", {"kubelet": "clusterDNS:\n- 10.0.0.2,fd00::a\nproviderID: aws:///a/i-1\n"})
    repair(kubectl)
    assert [api.request("GET", f"{CONFIG_MAPS}/{name}")["data"] for name in ("kube-proxy", "kubelet-config")] == [
        {"config.conf": 'hostnameOverride: ""\nmode: ipvs\n', "kubeconfig.conf": "kept"},
        {"kubelet": 'clusterDNS:\n- 10.0.0.2\n- fd00::a\nproviderID: ""\n'},
    ]


def test_an_edit_made_meanwhile_is_not_overwritten(api, kubectl):
    add_config_map(api, "kube-proxy", {"config.conf": "hostnameOverride: a\n"})
    patches, data = plan(kubectl), {"config.conf": "mode: ipvs\n"}
    api.request("PATCH", f"{CONFIG_MAPS}/kube-proxy", {"data": data})
    with pytest.raises(NodenameError):
        node_changes.patch(kubectl, patches)
    assert api.request("GET", f"{CONFIG_MAPS}/kube-proxy")["data"] == data


def test_only_an_empty_provider_id_is_filled(api, kubectl):
    provider_id = "aws:///eu-west-1a/i-00000000000000001"
    api.create_node("a")
    api.create_node("b", "kind://b")
    repair(kubectl, *(Decision(name, "registered", provider_id) for name in ("a", "b", "gone")))
    nodes = api.request("GET", "/api/v1/nodes")["items"]
    assert [node["spec"]["providerID"] for node in nodes] == [provider_id, "kind://b"]
