import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.node_move import carried, names_node
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import CORDONED_BY
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm.etcd import check_quorum, own_members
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


def test_a_storage_drivers_label_with_the_old_name_stays_behind():
    stays = {"role": "w1", "topology.ebs.csi.aws.com/zone": "eu-west-1a"}
    named = {"topology.hostpath.csi/node": "w1", "openebs.io/nodename": "w1", "example.com/disk": "w1"}
    assert carried(node_object("w1", labels={**stays, **named}), ["example.com/disk"])["labels"] == stays


def member(name, host):
    return {"name": name, "peerURLs": [f"https://{host}:2380"]}


def test_an_etcd_member_is_found_by_its_address_or_is_evidently_gone():
    first, own = member("cp1", "10.0.0.1"), member("cp2", "[fd00::2]")
    assert own_members([first, own], "cp2", ["fd00::2"], None) == [own]
    assert own_members([first], "cp2", ["fd00::2"], ["cp1"]) == []
    for members, others in (
        ([first], None),
        ([first, member("cp2", "10.0.0.20")], ["cp1"]),
        ([first, member("unknown", "10.0.0.20")], ["cp1"]),
        ([own, member("", "[fd00::2]")], None),
    ):
        with pytest.raises(NodenameError, match="no one etcd member matches 'cp2'"):
            own_members(members, "cp2", ["fd00::2"], others)
