"""The playbook install, on test hosts with a recording kubeadm."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._kube import tokens
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from tests.support.hosts import Step, fail_each_step, lines, objects
from tests.support.kubernetes import NEW, OLD

LABELS = {
    "topology.kubernetes.io/zone": "eu-west-1a",
    "topology.kubernetes.io/region": "eu-west-1",
    "node.kubernetes.io/instance-type": "m7i.large",
}
REVOKE = "cp1 kubectl delete token"
STEPS = [
    Step("cp1 systemctl daemon-reload"),
    Step("cp1 systemctl enable kubelet"),
    Step("cp1 kubeadm init"),
    Step("cp1 kubectl create token", host="w1"),
    Step("w1 systemctl daemon-reload", then=[REVOKE]),
    Step("w1 systemctl enable kubelet", then=[REVOKE]),
    Step("w1 kubeadm join", then=[REVOKE]),
    Step(REVOKE, host="w1"),
]


@pytest.fixture(autouse=True)
def _hosts(cluster):
    cluster.add("cp1", control_plane=True)
    cluster.add("w1")


def assert_installed(cluster):
    assert list(cluster.nodes()) == [host.ec2_name for host in cluster.hosts.values()]
    assert cluster.version() == NEW
    for host in cluster.hosts.values():
        cluster.assert_in_service(host, host.ec2_name)
        assert host.has("/etc/kubernetes/admin.conf") == host.control_plane
        assert not host.has("/run/nodename/kubeadm.yaml")


def test_commands_run_in_order(cluster):
    path = cluster.folder / "kube/admin.conf"
    cluster.hosts["w1"].vars["nodename_topology_labels"] = True
    manifest = cluster.folder / "own.json"
    manifest.write_text('{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own"}}')
    run = cluster.play(
        "install", "--diff", "-vvv", nodename_save_kubeconfig=str(path), nodename_manifests=str(manifest)
    ).ok()
    assert cluster.commands.take() == [*lines(STEPS), "cp1 kubectl label w1", "cp1 kubectl apply configmap own"]
    assert_installed(cluster)
    assert cluster.tokens() == []
    run.says("Host 1 of 2: cp1", "Host 2 of 2: w1", "Summary: 2 of 2 hosts Ready; 1 started the cluster, 1 joined.")
    run.without_warning()
    run.says(f"w1 {cluster.hosts['w1'].ec2_name} {NEW} joined Ready", f"The admin kubeconfig is {path}.")
    assert path.read_text() == cluster.hosts["cp1"].read("/etc/kubernetes/admin.conf")
    assert (path.stat().st_mode & 0o777, cluster.api.token in run.output) == (0o600, False)
    assert cluster.nodes()[cluster.hosts["w1"].ec2_name]["metadata"]["labels"].items() >= LABELS.items()


@pytest.mark.slow
def test_each_step_can_fail_and_be_resumed(cluster):
    fail_each_step(cluster, STEPS, lambda: cluster.play("install"))
    cluster.play("install").ok()
    assert cluster.commands.take() == []
    assert_installed(cluster)
    # The one whose revocation failed is left to expire.
    assert len(cluster.tokens()) == 1


def test_with_a_token_alone_an_older_host_gets_the_clusters_version_and_advice_that_works(cluster):
    cluster.hosts.clear()
    api, token = cluster.api, tokens.generate()
    objects.publish_cluster(api, NEW)
    with Kubectl(api.bin / "kubectl", api.kubeconfig) as kubectl:
        made = tokens.create(kubectl, token)
    host = cluster.add("w2", programs=OLD, nodename_kube_source="binary")
    del cluster.vars["kube_version"]
    cluster.vars.update(
        nodename_api_endpoint=made["endpoint"], nodename_join_token=token, nodename_ca_cert_hash=made["hash"]
    )
    api.create_node(host.ec2_name, "aws:///eu-west-1a/i-0dead0dead0dead00", ready=False)

    run = cluster.play("install").fails(f"nodename_targets={host.ec2_name} where you have a kubeconfig")

    assert "nodename_replace_dead" not in run.output
    assert (host.version("kubeadm"), host.version("kubelet")) == (NEW, NEW)


def test_check_mode_names_the_programs_and_downloads_none(cluster):
    cluster.add("w2", programs=OLD, nodename_kube_source="binary")
    cluster.play("install", "--check", "--diff", kube_version=NEW).ok().says(f"{NEW} from http://")
    assert cluster.commands.take() == []
    assert cluster.hosts["w2"].version("kubeadm") == OLD
