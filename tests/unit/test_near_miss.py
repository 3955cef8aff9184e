"""Which variables count as a near miss of a setting."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._model import near_miss
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import OTHER_VARIABLES, Setting
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import step_named
from tests.support.steps import context_for

NAMES = [*Setting.ALL, *OTHER_VARIABLES]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("nodename_api_endpont", "nodename_api_endpoint"),
        ("nodname_api_endpont", "nodename_api_endpoint"),
        ("node_name_strategy", "nodename_strategy"),
        ("NODENAME_ROOT", "nodename_root"),
        ("nodename-ec2", "nodename_ec2"),
        ("nodenameApiEndpoint", "nodename_api_endpoint"),
        ("nodename_host", "nodename_hosts"),
        ("nodename_target", "nodename_targets"),
        ("nodename_ca_cert_hashes", "nodename_ca_cert_hash"),
        ("nodename_endpoint_api", "nodename_api_endpoint"),
        ("nodename_endpoint", "nodename_api_endpoint"),
        ("nodename_kube_version", "kube_version"),
        ("nodename_version", "kube_version"),
        ("nodename_drain_timeout", "drain_timeout"),
        ("kube_verison", "kube_version"),
        ("kube_nodename", "kube_node_name"),
        ("drain_timout", "drain_timeout"),
        ("upgrade_nodes_confirm", "upgrade_node_confirm"),
    ],
)
def test_a_near_miss_names_the_setting(name, meant):
    assert meant in near_miss.meant_by(name)


def test_settings_results_and_other_peoples_variables_pass():
    others = """
        nodename_kubelet_flags nodename_generated_name nodename_audit nodename node_name nodenames nodename_
        _ nodename_port
        nodename_prefix nodename_result nodename_url hostname_domain api_endpoint cluster_dns ansible_nodename serials
        bindir _kube_version kube_versions kube_version_2 kube_node_names drain_node kubelet_version kubeadm_version
        kube_vip_version kube_major_version rke2_version kube_proxy_mode upgrade_node_label
    """
    assert [name for name in [*NAMES, *others.split()] if near_miss.meant_by(name)] == []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([name for name in NAMES if name.startswith("nodename_")]), st.data())
def test_any_one_slip_in_a_setting_of_ours_is_caught(name, data):
    at = data.draw(st.integers(1, len(name) - 1))
    head, tail = name[:at], name[at:]
    slips = [head + tail[1:], f"{head}q{tail}", f"{head}q{tail[1:]}", head[:-1] + tail[0] + head[-1] + tail[1:]]
    assert [slip for slip in slips if slip not in NAMES and name not in near_miss.meant_by(slip)] == []


def test_a_variable_that_the_setting_is_made_from_has_an_effect():
    assert near_miss.problems({"KUBE_VERSION": "1.34.3", "kube_version": "{{ KUBE_VERSION }}"}) == []
    assert len(near_miss.problems({"KUBE_VERSION": "1.34.3", "kube_version": "1.33.4"})) == 1


@pytest.mark.parametrize("workflow", ["drain", "events", "prune", "remove"])
def test_a_run_on_the_controller_refuses_before_it_looks_for_the_cluster(workflow):
    context = context_for(workflow, {"nodename_kubeconfg": "prod", "groups": {}})
    with pytest.raises(NodenameError, match=r"^nodename_kubeconfg is not a setting.* mean nodename_kubeconfig\?"):
        dispatch(step_named("resolve.find_routes"), context, {})


def test_remove_refuses_for_a_host_that_its_first_play_has_read():
    variables = {"inventory_hostname": "w1", "nodename_asume_gone": True}
    inspected = dispatch(step_named("resolve.inspect"), context_for("remove", variables), {})
    variables = {"groups": {"kube_node": ["w1"]}, "hostvars": {"w1": {"__resolve_host": inspected}}}
    with pytest.raises(NodenameError, match="w1: nodename_asume_gone is not a setting"):
        dispatch(step_named("resolve.find_routes"), context_for("remove", variables), {})


def test_the_audit_of_a_cluster_refuses_before_it_reads():
    context = context_for("audit", {"nodename_kubeconfg": "prod", "nodename_kubectl": "/bin/false"})
    with pytest.raises(NodenameError, match="nodename_kubeconfg is not a setting"):
        dispatch(step_named("audit_cluster.run"), context, {})
