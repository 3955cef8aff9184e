"""The guard's verdicts, and that nothing goes round it."""

import ast
import inspect
import re
import sys

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._aws.queue import Hooks
from ansible_collections.nodename.kube.plugins.module_utils._core.remote import name_of
from ansible_collections.nodename.kube.plugins.module_utils._kube import drain
from ansible_collections.nodename.kube.plugins.module_utils._kube.evidence import Machine
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import CORDONED_BY, summarise
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm.kubeadm import Kubeadm
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard import rules
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard.rules import Subject
from tests.support.ansible import ROOT
from tests.support.apiserver import node_object
from tests.support.steps import every_step

PLUGINS = ROOT / "plugins"
OTHER = "i-0000000000000dead"
# How each act is spelled where it is finally done, and the only files that may do it.
PRIMITIVES = {
    r"/eviction|\bapi\.delete\(|\"DELETE\"": {"api.py", "evictions.py", "removal.py", "node_changes.py", "tokens.py"},
    r"out-of-service=": {"removal.py"},
    r"\"systemctl\", \"(stop|restart|disable)\"|\"reset\", \"--force\"": {"kubeadm.py", "agent.py", "writer.py"},
    r"os\.kill\(\w+\.pid": {"static_pods.py"},
    r"/approval": {"signing.py"},
    r"--client-name=": {"phases.py"},
    r"member/remove": {"etcd.py"},
    r"complete_lifecycle_action": {"queue.py"},
}
# The functions that lead there.
ACTS = {
    *("drain.drain", "drain.resume", "drain.evict_round", "removal.fence", "removal.delete", "etcd.remove_member"),
    *("kubeadm.leave", "kubeadm.retire", "kubeadm.join", "kubeadm.upgrade", "agent.leave", "agent.retire"),
    *("writer.restart_kubelet", "queue.complete"),
    *("static_pods.restart", "static_pods.replace", "static_pods.settle", "static_pods.stop_expired"),
    *("phases.sign_kubelet", "kubelet_credentials.install", "signing.approve", "shared_settings.replace_for_proxy"),
}


def acts_in(source, names):
    """The harmful functions that some source refers to, by whichever name. `names` are its module's globals."""

    def value(node):
        if isinstance(node, ast.Attribute):
            return getattr(value(node.value), node.attr, Hooks.complete if node.attr == "complete" else None)
        return names.get(node.id) if isinstance(node, ast.Name) else None

    found = [value(node) for node in ast.walk(ast.parse(source))]
    return ACTS & {name_of(each) for each in found if inspect.isfunction(each) and ".module_utils." in each.__module__}


def test_only_the_guard_refers_to_a_harmful_act():
    every_step()
    modules = [module for name, module in sys.modules.items() if ".nodename.kube.plugins.plugin_utils._" in name]
    found = {
        module.__name__.partition("plugin_utils.")[2]: acts_in(inspect.getsource(module), vars(module))
        for module in modules
    }
    # A node that joins at its first boot has no way to the cluster, and checks the Node of its name itself.
    outside = {
        name: acts for name, acts in found.items() if acts and not name.startswith(("_operations.guard.", "_boot."))
    }
    assert outside == {}
    assert set().union(*found.values()) == ACTS


@pytest.mark.parametrize("source", ["api(other.drain)", "machine.change(kubeadm.retire)", "services.hooks.complete()"])
def test_a_way_round_the_guard_would_be_seen(source):
    assert acts_in(source, {"other": drain, "kubeadm": Kubeadm})


def test_no_other_code_does_the_acts_itself():
    for pattern, allowed in PRIMITIVES.items():
        doing = {path.name for path in PLUGINS.rglob("*.py") if re.search(pattern, path.read_text())}
        assert doing
        assert doing <= allowed, pattern
    tasks = "".join(path.read_text() for path in [*ROOT.glob("roles/*/tasks/*.yml"), *ROOT.glob("playbooks/**/*.yml")])
    harmful = (
        r"nodename\.kube\.(cluster_api|host_\w+):|builtin\.(reboot|service|systemd\w*):|kubectl (drain|delete|taint)"
    )
    # The last task of take_down is the guard's, which clears the very next task to stop the host.
    cleared = r"(tasks_from: take_down\n\n- name: .*\n +ansible\.)builtin\.(reboot|service|systemd\w*):"
    assert not re.findall(harmful, re.sub(cleared, r"\1", tasks))


def control_plane(name, cordoned_by="", **more):
    more.update({"unschedulable": True, "annotations": {CORDONED_BY: cordoned_by}} if cordoned_by else {})
    return summarise(node_object(name, labels={"node-role.kubernetes.io/control-plane": ""}, **more))


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"cordoned_by": "rename"}, "the rename of the control plane 'cp1' has not finished"),
        ({"cordoned_by": "a-future-workflow"}, "has not finished"),
        ({"ready": False}, "'cp1' is not Ready"),
        ({"cordoned_by": "drain", "ready": False}, "'cp1' is not Ready"),
    ],
)
def test_a_control_plane_that_is_down_for_any_reason_keeps_the_others_up(state, words):
    nodes = [control_plane("cp1", **state), control_plane("cp2"), control_plane("cp3")]
    assert words in rules.second_control_plane(nodes, ["cp2"])
    assert rules.second_control_plane(nodes, ["cp1"]) == ""


@pytest.mark.parametrize("state", [{}, {"unschedulable": True}, {"cordoned_by": "drain"}])
def test_a_control_plane_that_only_takes_no_pods_is_up(state):
    assert rules.second_control_plane([control_plane("cp1", **state), control_plane("cp2")], ["cp2"]) == ""


def test_an_only_control_plane_may_restart_but_not_leave():
    assert rules.second_control_plane([control_plane("cp1")], ["cp1"]) == ""
    assert "last control plane" in rules.last_control_plane([control_plane("cp1")], ["cp1"])
    both_down = [control_plane("cp1", ready=False), control_plane("cp2", ready=False)]
    assert rules.second_control_plane(both_down, ["cp1"]) == ""
    assert "last control plane" in rules.last_control_plane(both_down, ["cp1"])


@pytest.mark.parametrize(
    ("health", "refused"),
    [("1", False), ("11", False), ("111", False), ("110", True), ("011", False), ("11110", False), ("11100", True)],
)
def test_a_member_stops_only_if_etcd_can_spare_it(health, refused):
    members = [{"peerURLs": [f"https://10.0.0.{n}:2380"], "healthy": each == "1"} for n, each in enumerate(health)]
    assert ("lose its quorum" in rules.quorum_at_stake(members, ["10.0.0.0"])) == refused


def test_a_node_is_known_by_its_uid_or_its_machine():
    node = summarise(node_object("n", "aws:///eu-west-1a/i-12345678", metadata={"uid": "1"}))
    assert (
        rules.other_node(Subject("n", "1"), node)
        == rules.other_node(Subject("n", "", Machine("i-12345678")), node)
        == ""
    )
    assert "no longer the one" in rules.other_node(Subject("n", "2"), node)
    assert "another machine's" in rules.other_node(Subject("n", "", Machine(OTHER)), node)


@pytest.mark.parametrize(
    ("known", "metadata", "words"),
    [
        ({}, True, "answers as i-00000000000000001"),
        ({"state": "terminated"}, False, "is terminated"),
        ({"state": "running", "ec2": {"private_ipv4": "10.9.9.9"}}, False, "has 10.9.9.9"),
    ],
)
def test_a_host_that_is_not_the_inventorys_instance_is_noticed(sandbox, known, metadata, words):
    host = sandbox.add("w1").inspect()
    assert rules.misnamed(host) == ""
    host.known.update(known, instance_id=OTHER)
    host.snapshot.update({"addresses": ["10.0.0.1"]} if metadata else {"addresses": ["10.0.0.1"], "ec2": None})
    assert words in rules.misnamed(host)


def test_an_instance_id_that_only_the_inventory_gives_lets_no_machine_be_reset(sandbox):
    host = sandbox.add("w1", nodename_ec2=False).write("/etc/machine-id", "new\n").inspect()
    host.known["instance_id"], host.snapshot["addresses"] = OTHER, ["10.0.0.1"]
    own, earlier = (
        summarise(node_object("n", f"aws:///eu-west-1a/{OTHER}", ["10.0.0.1"], machine_id=each))
        for each in ("new", "old")
    )
    assert rules.not_its_machine(own, host) == ""
    assert "another machine id" in rules.not_its_machine(earlier, host)


def test_the_only_api_server_that_serves_stays_up_unless_the_cluster_has_no_other():
    one, two = [control_plane("cp1")], [control_plane("cp1"), control_plane("cp2")]
    assert "only one that serves" in rules.last_apiserver(["10.0.0.1"], "10.0.0.1", two)
    assert rules.last_apiserver(["10.0.0.1"], "10.0.0.1", one) == ""
    assert rules.last_apiserver(["10.0.0.1", "10.0.0.2"], "10.0.0.1", two) == ""
    assert rules.last_apiserver(["10.0.0.2"], "10.0.0.1", two) == ""


@pytest.mark.parametrize(
    ("provider_id", "address", "is_copy"),
    [
        ("own", "10.9.9.9", False),
        (f"aws:///eu-west-1a/{OTHER}", "10.0.0.1", True),
        ("", "10.0.0.1", False),
        ("", "10.9.9.9", True),
    ],
)
def test_with_the_api_down_a_copy_of_a_control_plane_is_told_by_its_files(sandbox, provider_id, address, is_copy):
    own = sandbox.add("cp1")
    host = own.inspect()
    host.snapshot["apiserver"] = f"{address}:6443"
    assert bool(rules.copied_control_plane(host, provider_id.replace("own", own.provider_id))) == is_copy
