"""The groups and variables of the projects that deploy k3s and RKE2, and what names says about kubespray."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.ansible_projects import project_of
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import needs_inventory_name
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import (
    CONTROL_PLANE_GROUPS,
    NODE_GROUPS,
    Variables,
    members,
)
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.resolve import gather
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.names.workflow import project_variables
from tests.support import layouts
from tests.support.steps import context_for

K3S = {"all": ["s", "a"], "server": ["s"], "agent": ["a"], "k3s_cluster": ["s", "a"]}
RKE2 = {"all": ["s", "a"], "rke2_servers": ["s"], "rke2_agents": ["a"]}
LABLABS = {"all": ["s", "a"], "masters": ["s"], "workers": ["a"], "k8s_cluster": ["s", "a"]}


@pytest.mark.parametrize(
    ("groups", "servers", "nodes"),
    [
        *((groups, ["s"], ["s", "a"]) for groups in (K3S, RKE2, LABLABS)),
        *(({**groups, "kube_node": ["k"]}, [], ["k"]) for groups in (K3S, RKE2, LABLABS)),
        ({**K3S, "k3s_cluster": ["a"]}, [], ["a"]),
        ({"all": ["s", "a"], "server": ["s"], "workers": ["a"]}, [], []),
    ],
)
def test_another_tools_groups_count_only_where_they_are_evidently_its_own(groups, servers, nodes):
    assert (members(groups, CONTROL_PLANE_GROUPS), members(groups, NODE_GROUPS)) == (servers, nodes)


@pytest.mark.parametrize(
    ("groups", "variables", "pins"),
    [
        (K3S, {"extra_agent_args": "--node-name=x", "agent_config_yaml": "node-name: y"}, {"extra_agent_args": "x"}),
        (K3S, {"extra_server_args": "--node-name x", "agent_config_yaml": "node-name: y"}, {"agent_config_yaml": "y"}),
        (K3S, {"extra_service_envs": ["A=b", "K3S_NODE_NAME='z'"]}, {"extra_service_envs": "z"}),
        (K3S, {"extra_agent_args": "--node-name x --with-node-id"}, {}),
        (K3S, {"agent_config_yaml": "node-name: y\nwith-node-id: false"}, {"agent_config_yaml": "y"}),
        (RKE2, {"group_rke2_config": {"node-name": "g"}, "host_rke2_config": {}}, {"group_rke2_config": "g"}),
        (LABLABS, {"rke2_node_name": "x"}, {"rke2_node_name": "x"}),
    ],
)
def test_the_users_own_name_is_a_pin(groups, variables, pins):
    assert project_of(groups, "a", Variables(variables)).pins() == pins


def needing_facts(name):
    def read(_):
        raise NodenameError("ansible_hostname is undefined")

    return Variables({name: ""}, read)


def test_no_variable_is_replaced_blindly(sandbox):
    host = sandbox.add("a")
    with pytest.raises(NodenameError, match="rke2_node_name cannot be evaluated"):
        project_variables(project_of(LABLABS, "a", needing_facts("rke2_node_name")), host.inspect(), "n")
    project = project_of(K3S, "a", needing_facts("extra_agent_args"))
    values, (doubt,) = project_variables(project, host.inspect(), "n")
    assert (values, doubt.split()[0]) == ({"extra_service_envs": ["K3S_NODE_NAME=n"]}, "extra_agent_args")
    layouts.lay(host, layouts.supervisor(config="with-node-id: true"))
    assert project_variables(project, host.inspect(), "n")[0] == {}


@pytest.mark.parametrize(
    ("files", "more", "control_plane", "refused"),
    [
        ({}, {}, False, True),
        ({}, {"nodename_hosts": "all"}, False, False),
        ({}, {"rke2_version": "v1"}, True, False),
        (layouts.supervisor("rke2", "server"), {}, True, False),
    ],
)
def test_masters_and_workers_need_a_sign_of_rke2(sandbox, monkeypatch, files, more, control_plane, refused):
    seen = layouts.lay(sandbox.add("s"), files).inspect()
    monkeypatch.setattr(gather, "snapshot", lambda *args: seen.snapshot)
    variables = {"groups": LABLABS, "hostvars": {"s": more}, "__nodename_pattern": "", **more}
    context = context_for("configure", variables)
    host = gather.read_host(context, "s", context.variables)
    assert (host.control_plane, "set nodename_layout to rke2" in host.error) == (control_plane, refused)


def test_kubesprays_control_planes_are_warned_of_its_old_releases(sandbox):
    def warned(host, **groups):
        return any("2.30" in text for text in needs_inventory_name(host.inspect(), {"kube_node": ["w"], **groups}))

    host = sandbox.add("c", "kube_control_plane")
    assert (warned(host), warned(host, etcd=["c"]), warned(sandbox.add("w"), etcd=["c"])) == (False, True, False)
    assert not warned(host.join("c"), etcd=["c"])
    assert warned(layouts.lay(host, layouts.kubespray()))
