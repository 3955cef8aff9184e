"""Where a cluster differs from nodename_kubeadm_overrides, and what reconfigure makes of that."""

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import settings_checks
from ansible_collections.nodename.kube.plugins.plugin_utils._audit.report import Report, Row
from ansible_collections.nodename.kube.plugins.plugin_utils._components import (
    kubeadm_config,
    overrides,
    setting_limits,
    setting_paths,
)
from ansible_collections.nodename.kube.plugins.plugin_utils._components.setting_paths import Change
from ansible_collections.nodename.kube.plugins.plugin_utils._edit import yaml_files
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.reconfigure import edits
from tests.support import layouts
from tests.support.fleet import cluster

CLUSTER, KUBELET = "ClusterConfiguration", "KubeletConfiguration"
FLAGS = (CLUSTER, "apiServer", "extraArgs")


def differences(held, wanted, kind=KUBELET):
    return [
        str(each)
        for each in setting_paths.differences(*(setting_paths.values_of(side, kind) for side in (held, wanted)))
    ]


@pytest.mark.parametrize(
    ("held", "wanted"),
    [
        ({"syncFrequency": "1m30s"}, {"syncFrequency": "90s"}),
        ({"syncFrequency": "0s"}, {"syncFrequency": 0}),
        ({"maxPods": "200", "failSwapOn": "false"}, {"maxPods": 200, "failSwapOn": False}),
        ({}, {"readOnlyPort": 0, "serverTLSBootstrap": False, "tlsCipherSuites": [], "maxPods": None}),
        ({"extraArgs": [{"name": "v", "value": "2"}]}, {"extraArgs": {"--v": 2}}),
        ({"certSANs": ["a.example.com", "mine"]}, {"certSANs": [" A.example.com"]}),
        ({"extraVolumes": [{"name": "a"}]}, {"extraVolumes": [{"name": "a", "readOnly": False}]}),
        ({"extraArgs": {"oidc-client-secret": "__hidden_0__"}}, {"extraArgs": {"oidc-client-secret": "s"}}),
    ],
)
def test_another_spelling_is_no_difference(held, wanted):
    assert differences(held, wanted) == []


@pytest.mark.parametrize(
    ("held", "wanted", "words"),
    [
        ({}, {"failSwapOn": False}, "failSwapOn is unset, and should be false"),
        ({}, {"featureGates": {"Gate": False}}, "featureGates.Gate is unset"),
        ({"extraArgs": {"version": "1.1"}}, {"extraArgs": {"version": "1.10"}}, "is 1.1, and should be 1.10"),
        ({}, {"extraArgs": {"switch": ""}}, 'should be ""'),
        (
            {"extraArgs": {"oidc-client-secret": "old"}},
            {"extraArgs": {"oidc-client-secret": "new"}},
            "is hidden, and should be hidden",
        ),
    ],
)
def test_a_difference_is_named(held, wanted, words):
    (found,) = differences(held, wanted)
    assert words in found


NAMES = st.sampled_from(["a", "b", "c.d"])
SECTION = st.fixed_dictionaries(
    {},
    optional={
        "extraArgs": st.dictionaries(NAMES, st.text("ab1 :#'\"", max_size=4)),
        "certSANs": st.lists(NAMES, unique=True),
        "limits": st.dictionaries(NAMES, st.one_of(st.booleans(), st.integers(1, 9))),
    },
)


@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(SECTION, SECTION, st.sampled_from(["v1beta3", "v1beta4"]))
def test_changes_reach_what_is_wanted_and_leave_the_rest(held, wanted, version):
    document = {"apiVersion": f"kubeadm.k8s.io/{version}", "apiServer": held}
    before, values = setting_paths.values_of(document, CLUSTER), setting_paths.values_of({"apiServer": wanted}, CLUSTER)
    text = yaml_files.dump(setting_paths.changed(document, setting_paths.differences(before, values)))
    assert setting_paths.values_of(setting_paths.load(text, "it"), CLUSTER) == {**before, **values}
    gone = setting_paths.changed(setting_paths.load(text, "it"), [Change(path, None, None) for path in values])
    assert setting_paths.values_of(gone, CLUSTER) == {path: before[path] for path in before.keys() - values.keys()}


def audited(sandbox, given, config="maxPods: 200", record=()):
    host = layouts.lay(sandbox.add("w", nodename_kubeadm_overrides=given).join("w"), layouts.deb())
    parts = {
        "kubelet_config": {"text": "maxPods: 200\nregistryBurst: 7"},
        "kubeadm_config": "kubernetesVersion: v1.34.3",
        "overrides": {"text": overrides.Record(frozenset(record)).dumps()},
    }
    report = Report({"w": Row()})
    settings_checks.add(report, {"w": host.write(paths.KUBELET_CONFIG, config).inspect()}, cluster(**parts))
    assert {each.code for _, each in report.all_findings()} <= {"settings_differ"}
    return {name: each.message for name, each in report.all_findings()}


def test_settings_that_agree_or_that_are_not_ours_are_not_reported(sandbox):
    assert audited(sandbox, {KUBELET: {"maxPods": 200}, CLUSTER: {"kubernetesVersion": "v1.33.0"}}) == {}


def test_the_cluster_is_named_once_and_not_each_host(sandbox):
    (message,) = audited(sandbox, {KUBELET: {"maxPods": 250}, CLUSTER: {"apiServer": {"certSANs": ["api"]}}}).values()
    assert "maxPods is 200, and should be 250" in message
    assert "certSANs lacks api" in message


def test_a_host_that_is_behind_the_cluster_is_named(sandbox):
    assert "maxPods is 110" in audited(sandbox, {KUBELET: {"maxPods": 200}}, "maxPods: 110")["w"]


def test_a_setting_that_was_taken_out_is_named(sandbox):
    (message,) = audited(sandbox, {KUBELET: {}}, record=[(KUBELET, "maxPods")]).values()
    assert "maxPods is 200, and should be unset" in message


@pytest.mark.parametrize(
    ("name", "refused"),
    [
        (f"{CLUSTER}.networking.serviceSubnet", True),
        (f"{CLUSTER}.apiServer.extraArgs.service-cluster-ip-range", True),
        (f"{CLUSTER}.controlPlaneEndpoint", True),
        (f"{CLUSTER}.etcd.local.dataDir", True),
        (f"{CLUSTER}.imageRepository", True),
        (f"{KUBELET}.cgroupDriver", True),
        (f"{CLUSTER}.controllerManager.extraArgs.cloud-provider", False),
        (f"{CLUSTER}.apiServer.certSANs.api.example.com", False),
        (f"{KUBELET}.maxPods", False),
    ],
)
def test_what_a_live_cluster_rests_on_is_refused(name, refused):
    assert bool(setting_limits.refusal(tuple(name.split(".")))) == refused


@pytest.mark.parametrize(
    ("name", "old", "new", "drains"),
    [
        ("maxPods", None, 200, False),
        ("maxPods", None, 50, True),
        ("maxPods", 200, None, True),
        ("max-pods", ["9"], ["8"], True),
        ("kubeReserved.cpu", None, "1", True),
        ("syncFrequency", "2m", "1m", False),
    ],
)
def test_only_less_room_needs_a_drain(name, old, new, drains):
    assert setting_limits.needs_drain([Change((KUBELET, *name.split(".")), old, new)]) == drains


def pod(*flags, **more):
    container = {"name": "kube-apiserver", "command": ["kube-apiserver", *flags], **more}
    volumes = [{"name": mount["name"], "hostPath": {"path": "/x"}} for mount in more.get("volumeMounts", [])]
    return yaml.safe_dump({"spec": {"containers": [container], "volumes": volumes}})


def test_a_manifest_keeps_what_was_edited_by_hand():
    held = pod("--by-hand=1", "--issuer=a", "--dropped=1", "--profiling=false", image="mine")
    made = pod(
        "--issuer=a", "--issuer=b", "--profiling=true", "--new=1", volumeMounts=[{"name": "audit"}], image="kubeadm's"
    )
    owned = [
        *((*FLAGS, flag) for flag in ("issuer", "dropped", "new")),
        (CLUSTER, "apiServer", "extraVolumes", "audit"),
    ]
    edit = edits.static_pod("kube-apiserver", "m", held, made, owned)
    wanted = pod(
        "--by-hand=1",
        "--issuer=a",
        "--issuer=b",
        "--profiling=false",
        "--new=1",
        volumeMounts=[{"name": "audit"}],
        image="mine",
    )
    assert yaml.safe_load(edit.texts["m"]) == yaml.safe_load(wanted)
    assert edits.static_pod("kube-apiserver", "m", edit.texts["m"], made, owned) == edits.NewFiles({}, [])


def test_the_probes_follow_a_new_address():
    made = pod("--bind-address=10.0.0.1", livenessProbe={"httpGet": {"host": "10.0.0.1"}})
    edit = edits.static_pod("kube-apiserver", "m", pod(livenessProbe={"httpGet": {}}), made, [(*FLAGS, "bind-address")])
    assert yaml.safe_load(edit.texts["m"]) == yaml.safe_load(made)


def test_a_flag_of_the_kubelet_is_added_and_taken_out_again(sandbox):
    def applied(**flags):
        host.vars["nodename_kubeadm_overrides"] = {
            "JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": flags}}
        }
        files = {path: host.read(path) for path in (paths.KUBEADM_FLAGS, paths.KUBEADM_JOIN)}
        for path, text in edits.kubelet_flags(
            files, paths.KUBEADM_JOIN, overrides.flag_changes(host.inspect())
        ).texts.items():
            host.write(path, text)
        assert overrides.flag_changes(host.inspect()) == []
        return host.read(paths.KUBEADM_FLAGS)

    host = layouts.lay(sandbox.add("w").join("w"), layouts.deb()).write(
        paths.KUBEADM_FLAGS, 'KUBELET_KUBEADM_ARGS="--mine=1"\n'
    )
    host.write(paths.KUBEADM_JOIN, kubeadm_config.render({"JoinConfiguration": {}}, "v1.30.0"))
    assert applied(v=3, **{"node-labels": "a=b"}) == 'KUBELET_KUBEADM_ARGS="--mine=1 --v=3"\n'
    assert applied() == 'KUBELET_KUBEADM_ARGS="--mine=1"\n'
    with pytest.raises(NodenameError, match="has a space"):
        applied(v="3 --other")
