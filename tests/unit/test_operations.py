"""What install, upgrade and rename decide before they touch anything."""

import json

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import CORDONED_BY, UPGRADING
from ansible_collections.nodename.kube.plugins.plugin_utils._components import programs_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.fleet import decide_names
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.install import install_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.rename import rename_plan, rename_record
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.upgrade import upgrade_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.upgrade.upgrade_plan import UpgradePlan
from tests.support import layouts
from tests.support.apiserver import node_object
from tests.support.fleet import World
from tests.support.kubernetes import NEW, OLD
from tests.support.sandbox import CERTIFICATE

JOIN = {
    "nodename_api_endpoint": "api.example.com",
    "nodename_join_token": "abcdef.0123456789abcdef",
    "nodename_ca_cert_hash": "a" * 64,
}
# As release 1.0.0 writes it. Every later release must read this.
RECORD_1 = """{"schema": 1, "old": "w1", "new": "fresh", "address": "10.0.0.3",
 "join_settings": {"nodeRegistration": {"taints": [], "kubeletExtraArgs": [{"name": "max-pods", "value": "77"}]}},
 "node": {"labels": {"team": "blue"}, "annotations": {}, "taints": [], "unschedulable": true,
          "pod_cidrs": ["10.244.2.0/24"], "provider_id": "aws:///eu-west-1a/i-00000000000000003"}}"""


@pytest.fixture
def world(sandbox):
    return World(sandbox)


def having(plans, key):
    return [name for name, plan in plans.items() if plan.get(key)]


def test_the_first_control_plane_starts_the_cluster_and_the_others_join_through_it(world):
    plans = world.plan(install_plan)
    assert (having(plans, "init"), having(plans, "join")) == (["cp1"], ["cp2", "w1", "w2"])
    assert {plan["route"] for plan in plans.values()} == {"cp1"}


def test_a_replaced_first_control_plane_joins_the_live_cluster(world):
    world.sandbox.vars["kube_version"] = None
    plans = world.join("cp2").plan(install_plan)
    assert (having(plans, "init"), having(plans, "join")) == ([], ["cp1", "w1", "w2"])
    assert plans["w1"]["version"] == OLD


def test_no_second_cluster_is_started(world):
    world.failures["cp2"] = "it is unreachable."
    world.refuses(install_plan, "cp1", because="cp1: it would start a new cluster, but there may be one")
    world.failures.clear()
    world.join("w1").refuses(install_plan, because="w1 already joined one")
    world.sandbox.vars.update(JOIN)
    world.refuses(install_plan, "cp1", because="although nodename_join_token is set")


def test_no_cluster_is_started_behind_the_endpoint_of_another(world):
    world.sandbox.vars["nodename_api_endpoint"] = "api.example.com"
    fleet = world.fleet(["cp1"])
    fleet.hosts["cp1"].snapshot["endpoint_in_use"] = True
    decide_names(fleet, {})
    install_plan.plan_fleet(fleet)
    with pytest.raises(NodenameError, match=r"cp1: .* one answers at nodename_api_endpoint, api\.example\.com:6443"):
        fleet.stop_on_problems()


def test_a_worker_alone_needs_a_token_and_a_control_plane_a_key_too(world):
    world.refuses(install_plan, "w1", because="w1: it has no cluster to join")
    world.sandbox.vars.update(JOIN)
    assert having(world.plan(install_plan, "w1"), "join") == ["w1"]
    world.refuses(install_plan, "cp2", because="nodename_certificate_key")


def test_with_a_token_and_a_key_the_first_control_plane_joins_too(world):
    world.sandbox.vars.update(JOIN, nodename_certificate_key="b" * 64)
    plans = world.plan(install_plan)
    assert (having(plans, "init"), having(plans, "join")) == ([], ["cp1", "cp2", "w1", "w2"])


def test_what_install_refuses_of_a_host(world):
    world.join("cp1").refuses(install_plan, "w1", because="v1.34.3 would be newer than the API server at v1.33.4")
    world.sandbox.vars["kube_version"] = OLD
    world["w1"].vars["nodename_kube_source"] = "preinstalled"
    world.refuses(install_plan, "w1", because="kubeadm is not installed")
    world["w2"].join("w2").path(paths.KUBELET_KUBECONFIG).unlink()
    world.refuses(install_plan, "w2", because="part of an earlier join")


def test_an_interrupted_init_or_join_is_taken_up_again(world):
    world["cp1"].join("cp1").write(paths.INIT_PENDING, "").write(paths.APISERVER_MANIFEST, "")
    world.refuses(install_plan, because="its init with kubeadm v1.33.4 is unfinished, but kube_version is v1.34.3")
    world.sandbox.vars["kube_version"] = OLD
    world["cp2"].join("cp2").write(paths.JOIN_PENDING, "")
    plans = world.plan(install_plan)
    assert (having(plans, "init"), having(plans, "remove_member")) == (["cp1"], ["cp2"])


def test_a_marker_counts_only_while_the_cluster_agrees(world):
    world.join().sandbox.vars["kube_version"] = OLD
    world["cp1"].write(paths.INIT_PENDING, "")
    world["w1"].write(paths.JOIN_PENDING, "")
    world.join("w2", ready=False)["w2"].write(paths.JOIN_PENDING, "")
    plans = world.plan(install_plan)
    assert [having(plans, key) for key in ("init", "drop_markers", "drain", "join")] == [
        [],
        ["cp1", "w1"],
        ["w2"],
        ["w2"],
    ]


def test_the_marker_of_a_host_that_was_reset_starts_no_second_cluster(world):
    world.join("cp2").sandbox.vars["kube_version"] = OLD
    world["cp1"].write(paths.INIT_PENDING, "")
    plan = world.plan(install_plan)["cp1"]
    assert (plan["init"], plan["join"], plan["drop_markers"]) == (False, True, True)


def test_a_join_needs_the_clusters_minor_version(world):
    world.join("cp1", "cp2", version=NEW).join("w1").sandbox.vars["kube_version"] = OLD
    world.refuses(install_plan, "w2", because="kubeadm v1.33.4 cannot join a cluster at v1.34.3")
    world["w1"].vars["kube_node_name"] = "fresh"
    world.refuses(rename_plan, "w1", because="kubeadm v1.33.4 cannot join a cluster at v1.34.3")


def test_a_control_plane_whose_join_would_find_files_of_etcd_is_not_renamed(world):
    world.join()["cp2"].vars["kube_node_name"] = "fresh"
    world["cp2"].write(paths.ETCD_MANIFEST, "- --data-dir=/var/lib/etcd").write("/var/lib/etcd/member.old/db", "")
    assert world.plan(rename_plan, "cp2")["cp2"]["pending"]
    world["cp2"].write("/var/lib/etcd/notes", "")
    world.refuses(rename_plan, "cp2", because="cp2: etcd's data folder also holds /var/lib/etcd/notes")


def test_labels_are_set_only_on_request_and_where_no_cloud_controller_will(world):
    assert having(world.plan(install_plan), "label") == []
    world.sandbox.vars["nodename_topology_labels"] = True
    world["cp2"].vars["nodename_cloud_provider"] = "external"
    joins = {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"cloud-provider": "external"}}}}
    world["w1"].vars["nodename_kubeadm_overrides"] = joins
    world["w2"].vars["nodename_ec2"] = False
    assert having(world.plan(install_plan), "label") == ["cp1"]


def test_a_worker_rises_one_minor_version(world):
    world.join(version=NEW).join("w1", version="v1.32.0")
    world.refuses(upgrade_plan, "w1", because="its kubeadm is v1.32.0.*Upgrade to 1.33 first")


@pytest.mark.parametrize(
    ("path", "flag", "target", "refused"),
    [
        (paths.EXTRA_ARGS_DEB, "cloud-config=/a", "1.34.3", True),
        (paths.KUBEADM_FLAGS, "register_schedulable", "1.34.3", True),
        (paths.EXTRA_ARGS_DEB, "cloud-config=/a", "1.33.5", False),
        (paths.EXTRA_ARGS_DEB, "pod-infra-container-image=a", "1.35.0", True),
        (paths.KUBEADM_FLAGS, "pod-infra-container-image=a", "1.35.0", False),
    ],
)
def test_a_removed_flag_stops_the_upgrade(world, path, flag, target, refused):
    world.join(version=NEW if target == "1.35.0" else OLD).sandbox.vars["kube_version"] = target
    variable = "KUBELET_KUBEADM_ARGS" if path == paths.KUBEADM_FLAGS else "KUBELET_EXTRA_ARGS"
    world["w1"].write(path, f"{variable}=--hostname-override=w1 --{flag}\n")
    if refused:
        world.refuses(upgrade_plan, because=f"w1: the kubelet v{target} would not start with --.* in {path}")
    else:
        assert world.plan(upgrade_plan)["w1"]["pending"]


def test_the_hosts_patches_are_given_to_every_upgrade(world):
    host = world.join()["w1"].write(paths.KUBEADM_JOIN, "kind: JoinConfiguration\npatches: {directory: /etc/own/}\n")
    assert upgrade_plan.kubeadm_arguments(host.inspect()) == ["--patches=/etc/own"]
    host.vars["nodename_upgrade_args"] = "--patches /given"
    assert upgrade_plan.kubeadm_arguments(host.inspect()) == ["--patches=/given"]


def test_an_old_cordon_does_not_skip_kubeadm(world):
    world.join().join("cp1", annotations={UPGRADING: NEW, CORDONED_BY: "upgrade"}, unschedulable=True)
    plan = world.plan(upgrade_plan)["cp1"]
    assert (plan["kubeadm"], plan["apply"]) == (True, True)


def test_a_record_from_an_image_or_of_another_name_is_refused(world):
    world.join().sandbox.vars["kube_node_name"] = "fresh"
    world["w2"].write(paths.RENAME_RECORD, RECORD_1)
    world.refuses(rename_plan, "w2", because="records the rename of i-00000000000000003")
    world["w1"].write(paths.RENAME_RECORD, RECORD_1.replace('"old": "w1"', '"old": "older"'))
    world.refuses(rename_plan, "w1", because="has since joined as 'w1'")


def test_rpm_hosts_get_dnf_and_a_unit_that_reads_sysconfig(world):
    host = world["w1"].write("/etc/os-release", 'ID="amzn"\n').inspect()
    host.snapshot["tools"] = {"kubelet": {"path": "/opt/bin/kubelet", "version": NEW}}
    assert programs_plan.origin(host, NEW, "package")["way"] == "dnf"
    (unit,) = programs_plan.units(host).values()
    assert "EnvironmentFile=-/etc/sysconfig/kubelet\nExecStart=/opt/bin/kubelet " in unit
    with pytest.raises(NodenameError, match="in /opt/bin, where no package replaces it"):
        programs_plan.source(host, NEW)


def test_one_control_plane_leads_the_upgrade(world):
    plans = world.join().plan(upgrade_plan)
    assert (having(plans, "pending"), having(plans, "apply")) == (["cp1", "cp2", "w1", "w2"], ["cp1"])
    plans = world.join("cp1", version=NEW).plan(upgrade_plan)
    assert (having(plans, "pending"), having(plans, "apply")) == (["cp2", "w1", "w2"], [])
    assert having(world.join(version=NEW).plan(upgrade_plan), "pending") == []


def test_an_interrupted_upgrade_is_told_by_its_annotations(world):
    world.join().apiservers["cp1"] = NEW
    assert having(world.plan(upgrade_plan), "apply") == ["cp1"]
    world.join("cp1", version=NEW, annotations={UPGRADING: NEW, CORDONED_BY: "upgrade"}, unschedulable=True)
    plans = world.plan(upgrade_plan)
    assert (plans["cp1"]["pending"], plans["cp1"]["kubeadm"], having(plans, "apply")) == (True, False, [])


@pytest.mark.parametrize(
    ("version", "hosts", "because"),
    [
        ("1.35.0", (), "skips a minor version. Upgrade to 1.34 first"),
        ("1.33.1", (), "would be a downgrade"),
        ("1.34.3", ("cp1", "w1"), "w1: a kubelet at v1.34.3 would be newer than the API server at v1.33.4"),
        (1.34, (), "YAML read as a number"),
        (None, (), "kube_version is unset"),
    ],
)
def test_versions_that_upgrade_refuses(world, version, hosts, because):
    world.sandbox.vars["kube_version"] = version
    world.join().refuses(upgrade_plan, *hosts, because=because)


def test_pauses_are_read_like_other_settings_and_a_question_replaces_one(world):
    variables = world.join().sandbox.vars
    variables.update(upgrade_node_pause_seconds="2m", upgrade_node_post_upgrade_pause_seconds=5)
    variables["upgrade_node_post_upgrade_confirm"] = " Yes"
    plan = world.plan(upgrade_plan)["w1"]
    batch = {"node-1": UpgradePlan(**{key: plan[key] for key in vars(UpgradePlan())})}
    assert upgrade_plan.batch_pause(batch, "upgrade") == {"seconds": 120}
    assert upgrade_plan.batch_pause(batch, "uncordon") == {
        "prompt": "Press Enter to uncordon node-1, or Ctrl+C to stop"
    }
    variables["upgrade_node_confirm"] = "please"
    world.refuses(upgrade_plan, because="upgrade_node_confirm is 'please', but must be true or false")


def test_a_node_that_would_fall_too_far_behind_stops_the_upgrade(world):
    world.join().join("w2", version="v1.30.3").refuses(upgrade_plan, "cp1", because="'w2' runs v1.30.3")


def test_the_preflight_cannot_be_talked_out_of_a_name_that_would_change(world):
    world.sandbox.vars["nodename_audit_ignore"] = "name_will_change,node_missing"
    world.join()["w1"].write(paths.EXTRA_ARGS_DEB, "KUBELET_EXTRA_ARGS=--hostname-override=other\n")
    del world.nodes["w2"]
    world.refuses(upgrade_plan, because="w1: name_will_change: .*w2: node_missing")


@pytest.mark.parametrize("module", [install_plan, upgrade_plan, rename_plan])
def test_other_installers_hosts_are_sent_to_them(world, module):
    world.join()["w1"].write(layouts.KUBESPRAY_ENV, "")
    world.refuses(module, "w1", because="kubespray layout.*Run kubespray's")
    world["w2"].write(layouts.NODEADM_ENV, "").vars["nodename_strategy"] = "private_dns"
    world.refuses(module, "w2", because="eks layout.*node group")


def test_a_rename_goes_by_what_it_finds(world):
    host = world.join()["w1"]
    assert world.plan(rename_plan, "w1")["w1"]["pending"] is False
    host.vars["kube_node_name"] = "fresh"

    def state():
        plan = world.plan(rename_plan, "w1")["w1"]
        assert plan["join_settings"]["nodeRegistration"]["kubeletExtraArgs"] == [{"name": "max-pods", "value": "77"}]
        return plan["old"], plan["drain"], plan["join"]

    assert state() == ("w1", True, True)
    host.write(paths.RENAME_RECORD, RECORD_1).write(f"{paths.STASH}/manifests/own.yaml", "")
    assert state() == ("w1", True, True)
    for path in (CERTIFICATE, paths.KUBELET_KUBECONFIG, paths.KUBEADM_FLAGS, "/proc/42/stat"):
        host.path(path).unlink()
    assert state() == ("w1", False, True)
    world.nodes["w1"] = node_object("w1", "aws:///eu-west-1a/i-0ffffffffffffffff", kubelet_version=OLD)
    assert not world.plan(rename_plan, "w1")["w1"]["has_old_node"]  # and so it is not deleted
    del world.nodes["w1"]
    world.nodes["fresh"] = node_object("fresh", host.provider_id)
    host.join("fresh")
    assert state() == ("w1", False, False)
    host.vars["kube_node_name"] = "third"
    world.refuses(rename_plan, "w1", because="its rename to 'fresh' is unfinished")


def test_control_planes_that_cannot_be_renamed(world):
    world["cp2"].vars["kube_node_name"] = "fresh"
    world.join("cp2").refuses(rename_plan, "cp2", because="only control plane")
    world.join("cp1", ready=False).refuses(rename_plan, "cp2", because="no other control plane is Ready")
    assert world.join("cp1").plan(rename_plan, "cp2")["cp2"]["remove_member"]
    world.endpoint["names"].append(world["cp2"].instance.private_ipv4)
    world.refuses(rename_plan, "cp2", because="endpoint api.example.com:6443 leads to this host")


def test_a_record_opens_whole_or_not_at_all():
    assert json.loads(rename_record.load(RECORD_1).dumps()) == json.loads(RECORD_1)
    for text in (RECORD_1[:90], RECORD_1.replace('"schema": 1', '"schema": 2'), "[]"):
        with pytest.raises(NodenameError, match="damaged or from a later release"):
            rename_record.load(text)
