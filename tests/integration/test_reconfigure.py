"""The playbook reconfigure on light hosts, whose files the real kubeadm makes. tests/upkeep has real components."""

import json

import pytest
import yaml

from tests.support.hosts.kubelet import CONFIG, KUBEADM_FLAGS
from tests.support.hosts.objects import SYSTEM

KUBELET_CONFIG = f"{SYSTEM}/configmaps/kubelet-config"


@pytest.fixture
def hosts(cluster):
    found = [cluster.add_joined("cp1", control_plane=True), cluster.add_joined("w1")]
    for host in found:
        cluster.lend_kubeadm(host)
    shared = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "registryBurst": 7}
    cluster.api.put(
        f"{SYSTEM}/configmaps", {"metadata": {"name": "kubelet-config"}, "data": {"kubelet": yaml.safe_dump(shared)}}
    )
    return found


def shared(cluster):
    return yaml.safe_load(cluster.api.request("GET", KUBELET_CONFIG)["data"]["kubelet"])


def give(cluster, **kinds):
    cluster.vars["nodename_kubeadm_overrides"] = kinds


def test_a_setting_is_named_applied_and_taken_out_again(cluster, hosts, tmp_path):
    w1, report = hosts[1], tmp_path / "report.json"
    flags = {"nodeRegistration": {"kubeletExtraArgs": {"v": 3}}}
    give(cluster, KubeletConfiguration={"maxPods": 200, "syncFrequency": "90s"}, JoinConfiguration=flags)
    cluster.play("install", "--check").ok().says(
        "KubeletConfiguration.maxPods is unset, and should be 200", "nodename.kube.reconfigure"
    )
    plan = cluster.play("reconfigure", "--check", "--diff").ok().says("+maxPods: 200")
    plan.ends_with(
        "Plan: reconfigure 2 of 2 hosts.", "KubeletConfiguration.maxPods: unset -> 200 (2 hosts and the cluster)"
    )
    assert cluster.commands.take() == []

    cluster.play("reconfigure", "--limit=cp1").ok().ends_with("Summary: 1 of 1 host reconfigured.")
    cluster.play("audit", nodename_report=str(report))
    found = {
        name: [each["code"] for each in row["findings"]]
        for name, row in json.loads(report.read_text())["hosts"].items()
    }
    assert ("settings_differ" in found["cp1"], "settings_differ" in found["w1"]) == (False, True)

    cluster.play("reconfigure").ok().ends_with("Summary: 1 of 2 hosts reconfigured.")
    config = yaml.safe_load(w1.read(CONFIG))
    assert (config["maxPods"], config["syncFrequency"], config["healthzBindAddress"]) == (200, "1m30s", w1.address)
    assert (w1.kubelet.flags["v"], shared(cluster)["maxPods"]) == ("3", 200)
    assert not [line for line in cluster.commands.take() if "cordon" in line]

    cluster.add_pod("app", w1.ec2_name)
    give(cluster, KubeletConfiguration={"syncFrequency": "1m30s"})
    cluster.play("reconfigure", "--limit=w1").ok().ends_with("maxPods: 200 -> unset")
    assert cluster.pods() == [], "fewer pods fit, so the Node is drained"
    assert "maxPods" not in {**yaml.safe_load(w1.read(CONFIG)), **shared(cluster)}
    assert shared(cluster)["registryBurst"] == 7
    assert "--v=3" in w1.read(KUBEADM_FLAGS), "a kind that the overrides lack stays as it is"
    cluster.assert_in_service(w1, w1.ec2_name)
    cluster.play("reconfigure", "--check").ok().ends_with(
        "Plan: reconfigure 1 of 2 hosts.", "maxPods: 200 -> unset (cp1)"
    )


def test_a_kubelet_that_does_not_come_back_is_restored_and_the_cluster_keeps_its_settings(cluster, hosts):
    before = [host.read(CONFIG) for host in hosts]
    give(cluster, KubeletConfiguration={"maxPods": 200})
    cluster.commands.fail("cp1 systemctl restart kubelet")
    cluster.play("reconfigure").fails("previous files were restored", "runs again")
    assert [host.read(CONFIG) for host in hosts] == before
    assert "maxPods" not in shared(cluster)


@pytest.mark.parametrize(
    ("kinds", "words"),
    [
        ({"ClusterConfiguration": {"networking": {"serviceSubnet": "10.9.0.0/16"}}}, "cannot change on a live cluster"),
        ({"KubeletConfiguration": {"maxPod": 200}}, "unknown field"),
    ],
)
def test_what_cannot_work_is_refused_before_any_change(cluster, hosts, kinds, words):
    give(cluster, **kinds)
    cluster.play("reconfigure").fails(words, "Nothing was changed")
    assert cluster.commands.take() == []
