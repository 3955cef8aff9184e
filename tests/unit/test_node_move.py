import pytest

from ansible_collections.nodename.kube.plugins.module_utils._errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._etcd import check_quorum
from ansible_collections.nodename.kube.plugins.module_utils._node_move import carried, names_node
from ansible_collections.nodename.kube.plugins.module_utils._nodes import CORDONED_BY
from tests.support.apiserver import node_object

TERM = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["w0", "w1"]}]}


@pytest.mark.parametrize(
    ("pod", "bound"),
    [
        ({"nodeName": "w1"}, True),
        ({"nodeName": "w10"}, False),
        ({"nodeSelector": {"kubernetes.io/hostname": "w1"}}, True),
        ({"affinity": {"nodeAffinity": {"required": {"nodeSelectorTerms": [TERM]}}}}, True),
        ({"affinity": {"podAffinity": {"required": [{"labelSelector": TERM}]}}}, False),
        ({"containers": [{"name": "w1", "args": ["w1"]}], "hostname": "w1"}, False),
    ],
)
def test_what_binds_a_workload_to_a_name(pod, bound):
    assert names_node({"template": {"metadata": {"labels": {"app": "w1"}}, "spec": pod}}, ["w1"]) is bound


def test_only_what_is_the_users_carries_over():
    taints = [{"key": key, "effect": "NoSchedule"} for key in ("gpu", "node.kubernetes.io/unschedulable")]
    annotations = {"note": "kept", "node.alpha.kubernetes.io/ttl": "0", CORDONED_BY: "rename"}
    node = node_object("w1", labels={"team": "blue"}, annotations=annotations, taints=taints, unschedulable=True)
    kept = carried(node)
    assert (kept["labels"], kept["annotations"], kept["taints"]) == ({"team": "blue"}, {"note": "kept"}, taints[:1])
    assert kept["unschedulable"] is False

    annotations[CORDONED_BY] = "drain"
    assert (carried(node)["unschedulable"], carried(node)["annotations"][CORDONED_BY]) == (True, "drain")


@pytest.mark.parametrize(("staying", "needed"), [(0, 1), (1, 1), (2, 2), (3, 2), (4, 3)])
def test_etcd_keeps_its_quorum(staying, needed):
    check_quorum([{}] * staying, ["member"] * needed)
    with pytest.raises(NodenameError, match="would lose its quorum"):
        check_quorum([{}] * staying, ["member"] * (needed - 1))
