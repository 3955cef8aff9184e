"""What is refused, or warned of, because of the version that a host is to run."""

import json

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._components import fleet_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.fleet import sentences
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import step_named, workflow_named
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.upgrade.upgrade_plan import Outlook
from tests.support.apiserver import node_object
from tests.support.fleet import World
from tests.support.kubernetes import NEW, OLD
from tests.support.steps import context_for

ALLOWS_V1 = "kind: KubeletConfiguration\nfailCgroupV1: false\n"
_UNIT = f"""[Service]
EnvironmentFile=-{paths.KUBEADM_FLAGS}
EnvironmentFile=-{paths.EXTRA_ARGS_DEB}
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
"""


@pytest.fixture
def world(sandbox):
    return World(sandbox)


def decide(world, name, *hosts, check=False, earlier=None, **parts):
    fleet, workflow = world.fleet(hosts), workflow_named(name)
    fleet.cluster.parts.update(parts)
    for host in fleet.hosts.values():
        host.earlier_plan = vars(earlier.plans[host.name]) if earlier else {}
    workflow.plan(fleet, {}, check)
    fleet_plan.check_hosts(fleet, workflow.components)
    fleet.stop_on_problems()
    return fleet


def refuses(world, name, *hosts, because, **more):
    with pytest.raises(NodenameError, match=because):
        decide(world, name, *hosts, **more)


def outlook(world, *hosts, **parts):
    return Outlook(*json.loads(decide(world, "upgrade", *hosts, **parts).shared["outlook"]))


def heading_for(world, minor, patch=5):
    world.join(version=f"v1.{minor - 1}.5").sandbox.vars.update(kube_version=f"1.{minor}.{patch}")
    world.sandbox.vars["nodename_kube_source"] = "binary"
    return world


def give(host, flags):
    return host.write(paths.EXTRA_ARGS_DEB, f'KUBELET_EXTRA_ARGS="{flags}"\n')


def shared(text):
    return {"name": "kubelet-config", "key": "kubelet", "text": text}


def test_every_node_that_stays_behind_is_listed(world):
    world.join().join("w2", version=NEW).nodes["stray"] = node_object("stray", kubelet_version="")
    found = outlook(world, "cp1", "cp2")
    assert (found.left_behind, found.nodes) == ({"w1": OLD, "stray": ""}, 5)


def test_in_check_mode_a_worker_counts_on_the_control_planes_of_its_run(world):
    first = decide(world.join(), "upgrade", check=True)
    assert decide(world, "upgrade", "w1", check=True, earlier=first).plans["w1"].pending
    refuses(world, "upgrade", "w1", check=True, because="newer than the API server")
    refuses(world, "upgrade", "w1", earlier=first, because="newer than the API server")


@pytest.mark.parametrize(
    ("flag", "minor"),
    [
        ("seccomp-profile-root=/a", 23),
        ("network-plugin=cni", 24),
        ("experimental-kernel-memcg-notification", 25),
        ("logtostderr=true", 26),
        ("azure-container-registry-config=/a", 30),
        ("cloud-provider=openstack", 26),
        ("cloud-provider=aws", 27),
        ("cloud-provider=azure", 29),
        ("cloud-provider=vsphere --feature-gates=DisableCloudProviders=false", 30),
        ("cloud-provider=gce --feature-gates=A=true,DisableCloudProviders=false", 31),
    ],
)
def test_a_flag_stops_the_upgrade_to_the_version_that_drops_it(world, flag, minor):
    host = give(heading_for(world, minor)["w1"], f"--{flag}")
    host.instance.local_hostname = host.ec2_name
    world.nodes.pop("w1")
    world.nodes["w1"] = node_object(host.ec2_name, host.provider_id, kubelet_version=f"v1.{minor - 1}.5")
    host.join(host.ec2_name).run_kubelet().write(paths.KUBEADM_FLAGS, "KUBELET_KUBEADM_ARGS=--max-pods=77\n")
    refuses(world, "upgrade", because=f"w1: the kubelet v1.{minor}.5 would not start with --{flag.partition('=')[0]}")
    world.sandbox.vars["kube_version"] = f"1.{minor - 1}.6"
    assert decide(world, "upgrade").plans["w1"].pending


def test_a_new_host_with_an_in_tree_provider_is_not_installed_and_configure_warns(world):
    give(world["w1"], "--cloud-provider=aws").vars["nodename_strategy"] = "private_dns"
    said = f"w1: the kubelet {NEW} would not start with --cloud-provider=aws in {paths.EXTRA_ARGS_DEB}"
    refuses(world, "install", because=said)
    assert said in sentences(decide(world, "configure").notes)[0]
    world["w1"].vars["nodename_cloud_provider"] = "external"
    assert decide(world, "install").plans["w1"].join
    joins = {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"cloud-provider": "gce"}}}}
    world["w2"].vars["nodename_kubeadm_overrides"] = joins
    refuses(world, "install", because="w2: .* --cloud-provider=gce in nodename_kubeadm_overrides")


def test_a_joined_host_is_judged_by_the_kubelet_that_it_has(world):
    world.join()["w1"].write("/etc/systemd/system/kubelet.service", _UNIT)
    give(world["w1"], "--cloud-config=/a")
    assert decide(world, "configure").notes == {}
    give(world["w1"], "--cloud-provider=gce")
    refuses(world, "configure", because=f"w1: the kubelet {OLD} would not start with --cloud-provider=gce")
    world["w1"].vars["kube_node_name"] = "fresh"
    refuses(world, "rename", "w1", because=f"w1: the kubelet {OLD} would not start with --cloud-provider=gce")


def test_cgroup_v1_needs_a_setting_that_outlasts_kubeadm(world):
    host = world["w1"].write("/sys/fs/cgroup/memory/tasks", "")
    assert decide(heading_for(world, 34), "upgrade").plans["w1"].pending
    heading_for(world, 35)["w2"].write("/sys/fs/cgroup/cgroup.controllers", "").write("/sys/fs/cgroup/memory/a", "")
    host.write("/var/lib/kubelet/config.yaml", ALLOWS_V1)
    plain = shared("kind: KubeletConfiguration\n")
    refuses(world, "upgrade", kubelet_config=plain, because="^w1: it has cgroup v1.*false` in the ConfigMap")
    assert decide(world, "upgrade", kubelet_config=shared(ALLOWS_V1)).plans["w1"].pending
    give(host, "--fail-cgroupv1=false")
    assert decide(world, "upgrade", kubelet_config=plain).plans["w1"].pending


def test_on_cgroup_v1_a_rename_does_not_reset_a_host_that_kubeadm_would_not_let_back(world):
    host = world.join(version="v1.35.5")["w1"].write("/sys/fs/cgroup/memory/tasks", "")
    host.write("/var/lib/kubelet/config.yaml", ALLOWS_V1).vars["kube_node_name"] = "fresh"
    refuses(world, "rename", "w1", because="list SystemVerification under")
    ignores = {"nodeRegistration": {"ignorePreflightErrors": ["SystemVerification"]}}
    host.vars["nodename_kubeadm_overrides"] = {"JoinConfiguration": ignores}
    assert decide(world, "rename", "w1").plans["w1"].pending


def test_faulty_kubeadm_releases_are_refused_for_the_hosts_that_they_fail_on(world):
    heading_for(world, 34, patch=1)["w1"].write("/etc/hostname", "W1\n")
    refuses(world, "upgrade", because="^w2: kubeadm v1.34.1 cannot upgrade a worker .* 1.34.2 or later")
    heading_for(world, 35, patch=0)["w1"].write(
        paths.KUBEADM_FLAGS, "KUBELET_KUBEADM_ARGS=--pod-infra-container-image=a\n"
    )
    give(world["w1"], "--hostname-override=w1")
    refuses(world, "upgrade", because="^w1: kubeadm v1.35.0 leaves no flag .* 1.35.1 or later")


def test_kubeadm_before_1_29_allows_one_minor_version_of_skew(world):
    heading_for(world, 28).join("w1", version="v1.26.5")
    refuses(world, "upgrade", "cp1", because="as on w1. Take those Nodes to 1.27 first")
    heading_for(world, 29).join("w1", version="v1.26.5")
    assert decide(world, "upgrade", "cp1").plans["cp1"].apply


def test_containerd_1_is_warned_of_and_then_refused(world):
    def run(minor):
        heading_for(world, minor).nodes["w1"]["status"]["nodeInfo"]["containerRuntimeVersion"] = "containerd://1.7.28"
        world.nodes["w2"]["status"]["nodeInfo"]["containerRuntimeVersion"] = "containerd://2.1.4"
        return [warning for warning in outlook(world).warnings if "containerd" in warning]

    assert (run(33), run(37)[0][:26]) == ([], "w1: it runs containerd 1.x")
    with pytest.raises(NodenameError, match=r"^w1: .* Upgrade containerd to 2\.0 or later first"):
        run(38)


def images(*tags):
    return {f"cp{number}": f"10.0.0.1:5000/etcd{tag}" for number, tag in enumerate(tags, 1)}


@pytest.mark.parametrize(
    ("minor", "tags", "config", "named"),
    [
        (34, (":3.5.32-0", ":3.5.21-0"), "", "cp2 (3.5.21)"),
        (34, (":3.5.32-0", "@sha256:ab"), "", "cp2 (version unknown)"),
        (37, (":v3.6.8", ":3.6.11-0"), "", "cp1 (3.6.8)"),
        (33, (":3.5.21-0", ":3.5.32-0"), "etcd: {local: {imageTag: 3.6.5-0}}", "cp1 (3.5.21)"),
        (34, (":3.5.32-0", ":3.5.33-0"), "", ""),
        (34, (":3.6.5-0", ":3.5.15-0"), "", ""),
        (33, (":3.5.15-0", ":3.5.15-0"), "", ""),
        (34, (":3.5.15-0", ":3.5.15-0"), "etcd: {local: {imageTag: 3.5.15-0}}", ""),
        (34, (), "etcd: {external: {endpoints: [a]}}", ""),
    ],
)
def test_a_step_of_etcd_from_below_its_advice_is_warned_of(world, minor, tags, config, named):
    warnings = outlook(heading_for(world, minor), etcd_images=images(*tags), kubeadm_config=config).warnings
    assert [text.partition("These do not: ")[2].partition(". On one")[0] for text in warnings] == [named] * bool(named)


def test_a_step_of_etcd_that_can_fail_outright_is_refused_with_two_ways_on(world):
    old = images(":3.5.21-0", ":3.5.15-0")
    refuses(
        world.join(), "upgrade", etcd_images=old, because=r"cp2 \(3.5.15\).*etcd.yaml to 3.5.32.*--etcd-upgrade=false"
    )
    world.sandbox.vars["nodename_upgrade_args"] = "--etcd-upgrade=false"
    assert outlook(world, etcd_images=old).warnings == []


def test_the_install_plan_has_the_endpoint_and_subnets_that_will_hold(world):
    def network(**parts):
        return " ".join(json.loads(decide(world, "install", **parts).shared["network"]))

    world.sandbox.vars["nodename_kubeadm_overrides"] = {
        "ClusterConfiguration": {"networking": {"podSubnet": "10.9.0.0/16"}}
    }
    assert network() == "API endpoint: 10.0.0.1:6443. Pod subnet: 10.9.0.0/16. Service subnet: 10.96.0.0/12."
    world.join("cp1", "cp2", version=NEW)["w1"].vars["nodename_api_endpoint"] = "near"
    held = "controlPlaneEndpoint: api:6443\nnetworking: {podSubnet: 10.1.0.0/16, serviceSubnet: 10.2.0.0/16}"
    assert network(kubeadm_config=held) == (
        "API endpoint: api:6443. Pod subnet: 10.1.0.0/16. Service subnet: 10.2.0.0/16. "
        "API endpoint for the join of w1: near:6443."
    )


def test_a_run_that_loses_its_terminal_stops_at_the_next_question():
    resolved = {"__resolve_node": {"name": "w1", "plan": {"pending": True, "ask_to_uncordon": True}}}
    context = context_for("upgrade", {"ansible_play_batch": ["w1"], "hostvars": {"w1": resolved}})
    context.runner.can_ask = lambda: False
    assert step_named("upgrade.plan_pause").function(context, "upgrade") == {}
    with pytest.raises(NodenameError, match="cannot ask before the uncordon"):
        step_named("upgrade.plan_pause").function(context, "uncordon")
