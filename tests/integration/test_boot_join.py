"""`nodename-boot join`, as the built program, on test hosts with a recording kubeadm and a real API server."""

import json
import subprocess
import time

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._kube import tokens
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.nodename.kube.plugins.plugin_utils._boot import bundle, parameter
from tests.support import ansible, layouts
from tests.support.boot import PARAMETER, Store, bake, boot, copy_libraries
from tests.support.hosts.kubelet import UNIT, UNIT_TEXT
from tests.support.kubernetes import NEW, OLD
from tests.support.moto_server import MotoServer

JOIN = ["w1 systemctl daemon-reload", "w1 systemctl enable kubelet", "w1 kubeadm join"]


@pytest.fixture(scope="module")
def moto():
    with MotoServer() as server:
        yield server


@pytest.fixture
def store(moto, cluster):
    cluster.add_joined("cp1", control_plane=True)
    store = Store(moto.endpoint)
    publish(store, cluster.api)
    yield store
    store.clear()


def publish(store, api):
    token = tokens.generate()
    with Kubectl(api.bin / "kubectl", api.kubeconfig) as kubectl:
        made = tokens.create(kubectl, token)
    store.write(parameter.Invitation(made["endpoint"], made["hash"], token, time.time() + 900, NEW).dumps())


class Instance:
    """A test host that was started from the image."""

    def __init__(self, cluster, moto, programs=NEW, **settings):
        self.host = host = cluster.add("w1", programs=programs)
        copy_libraries(host.path("/opt/test/python"))
        host.path(paths.BOOT_PROGRAM).write_bytes(bundle.program())
        host.write(UNIT, UNIT_TEXT)
        host.write("/root/.aws/credentials", "[default]\naws_access_key_id=testing\naws_secret_access_key=testing\n")
        self.settings = {
            "nodename_imds_endpoint": cluster.metadata.endpoint("w1"),
            "nodename_ssm_endpoint_url": moto.endpoint,
            "nodename_binary_url": f"http://127.0.0.1:{cluster.mirror.port}/w1",
            "nodename_join_parameter": PARAMETER,
        }
        self.set(**settings)

    def set(self, **settings):
        self.host.write(paths.BOOT_SETTINGS, json.dumps({**self.settings, **settings}))

    def start(self, *args):
        argv = [self.host.interpreter, paths.BOOT_PROGRAM, "join", *args]
        return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def join(self):
        with self.start() as process:
            output = process.stdout.read()
        return ansible.Run(process.returncode, output)

    def holders_of(self, secret):
        folders = [self.host.path(name) for name in ("/etc", "/var", "/run", "/tmp", "/root")]
        return [
            each for folder in folders for each in folder.rglob("*") if each.is_file() and secret in each.read_text()
        ]


@pytest.fixture
def instance(cluster, moto, store):
    return Instance(cluster, moto)


def test_it_joins_once_with_its_labels(cluster, store, instance):
    host, secret = instance.host, store.read()["token"].partition(".")[2]
    own = {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"node-labels": "team=a"}}}}
    instance.set(nodename_topology_labels=True, nodename_kubeadm_overrides=own)
    cluster.commands.fail("w1 kubeadm join", f"cannot use {secret}")
    assert secret not in instance.join().fails("kubeadm join failed").output
    assert instance.holders_of(secret) == []
    cluster.commands.take()

    run = instance.join().ok().says(f"as the Node {host.ec2_name}")

    assert cluster.commands.take()[:5] == ["w1 systemctl stop kubelet", "w1 kubeadm reset", *JOIN]
    node = cluster.nodes()[host.ec2_name]
    assert node["spec"]["providerID"] == host.provider_id
    assert host.kubelet.flags["node-labels"].split(",") == [
        "team=a",
        "topology.kubernetes.io/zone=eu-west-1a",
        "topology.kubernetes.io/region=eu-west-1",
        "node.kubernetes.io/instance-type=m7i.large",
    ]
    assert (host.unfinished(), instance.holders_of(secret), secret in run.output) == ([], [], False)

    store.clear()
    instance.join().ok().says("already joined")
    assert cluster.commands.take() == []


def test_unattended_it_outlasts_each_obstacle_and_says_which(cluster, store, instance):
    host, good = instance.host, store.read()
    cluster.api.create_node(host.ec2_name, "aws:///eu-west-1a/i-0dead0dead0dead00", [host.address], ready=False)
    obstacles = [
        (store.clear, f"there is no parameter {PARAMETER} in eu-west-1"),
        (lambda: store.write({**good, "endpoint": "127.0.0.1:9"}), "the API at 127.0.0.1:9 does not answer"),
        (lambda: store.write({**good, "ca_cert_hash": "0" * 64}), "has no certificate authority with the hash"),
        (lambda: store.write({**good, "token": f"lapsed.{'1' * 16}", "expires": 0}), "lapsed at 1970-01-01"),
        (lambda: store.write(good), "is held by the Node of i-0dead0dead0dead00, which is not Ready"),
    ]
    with instance.start("--unattended") as process:
        try:
            for arrange, words in obstacles:
                arrange()
                assert "Trying again in" in next(line for line in process.stdout if words in line)
                assert cluster.commands.take() == []
            cluster.api.request("DELETE", f"/api/v1/nodes/{host.ec2_name}")
            assert "Joined the cluster" in process.stdout.read().splitlines()[-1]
            assert process.wait() == 0
        finally:
            host.kill_processes()
    assert cluster.nodes()[host.ec2_name]["spec"]["providerID"] == host.provider_id


def test_a_node_at_its_address_without_a_provider_id_is_not_taken_for_its_own(cluster, instance):
    cluster.api.create_node(instance.host.ec2_name, None, [instance.host.address], ready=False)
    instance.join().fails("is held by the Node of another machine")


def test_a_power_cut_in_mid_join(cluster, store, instance):
    hold = cluster.commands.hold("w1 kubeadm join")
    with instance.start():
        hold.wait()
        instance.host.kill_processes()
    hold.wait_until_killed()
    instance.host.remove(paths.RUN)
    publish(store, cluster.api)
    instance.join().ok()
    assert (instance.host.kubelet.identity, instance.host.unfinished()) == (instance.host.ec2_name, [])


def test_a_join_without_its_node_is_no_success(cluster, instance):
    instance.join().ok()
    instance.host.write(paths.JOIN_UNPROVEN, "")
    cluster.api.request("DELETE", f"/api/v1/nodes/{instance.host.ec2_name}")
    instance.join().fails("the cluster has no Node")


def test_an_older_image_gets_the_clusters_version_or_names_both(cluster, moto, store):
    instance = Instance(cluster, moto, OLD, kube_version=OLD, nodename_kube_source="preinstalled")
    store.change(kube_version=OLD)
    instance.join().fails(f"the cluster is at {NEW}, and this host has kubeadm {OLD} and kubelet {OLD}")

    instance.set(kube_version=OLD, nodename_kube_source="binary")
    cluster.commands.fail("w1 download kubelet")
    instance.join().fails("kubelet.sha256", "503")
    assert instance.host.version("kubeadm") == OLD
    instance.join().ok()
    assert cluster.nodes()[instance.host.ec2_name]["status"]["nodeInfo"]["kubeletVersion"] == NEW


def test_in_a_folder_kubeadm_is_given_that_root(sandbox, cluster, moto, store, monkeypatch):
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")  # the names come from the sandbox's own server
    host = layouts.lay(sandbox.add("worker"), layouts.deb())
    script = f'#!/bin/sh\n[ "$1" = join ] || exec echo {NEW}\necho "$3"; grep -c token: "${{2#*=}}"; exit 1\n'
    for program in ("kubeadm", "kubelet"):
        host.write(f"/usr/bin/{program}", script).path(f"/usr/bin/{program}").chmod(0o755)
    host.instance.private_ipv4, host.instance.instance_id = "10.0.7.7", "i-07070707070707070"
    bake(
        host,
        nodename_join_parameter=PARAMETER,
        nodename_ssm_endpoint_url=moto.endpoint,
        nodename_strategy="instance_id",
    )
    boot(host, "join").fails(f"--rootfs={host.root} 1")
    assert [path for path, text in host.files().items() if store.read()["token"].encode() in text] == []


def test_the_parameter_is_read_with_the_instances_role(instance):
    instance.host.instance.user_data = ""
    instance.host.remove("/root/.aws")
    instance.join().ok()


def test_a_removed_host_does_not_join_again_at_its_next_boot(cluster, instance):
    instance.join().ok()
    instance.host.write(paths.BOOT_UNIT, "[Service]\n")
    cluster.play("remove", nodename_targets="w1").ok()
    assert "w1 systemctl disable nodename-boot" in cluster.commands.take()


def test_without_a_name_nothing_may_start_a_kubelet(cluster, instance):
    instance.set(nodename_strategy="long")
    instance.join().fails("nodename_strategy")
    held = {path.parent.name for path in instance.host.path("/run/systemd/system").glob("*/nodename-boot-hold.conf")}
    assert held >= {f"{unit}.service.d" for unit in ("kubelet", "k3s", "k3s-agent", "rke2-server", "rke2-agent")}
    assert cluster.commands.take() == ["w1 systemctl daemon-reload"]
