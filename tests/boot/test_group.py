"""The life of an Auto Scaling group's instances, with Debian's cloud-init."""

import json

from tests.cluster.group import PARAMETER
from tests.cluster.lab import eventually
from tests.cluster.site import is_ready
from tests.support.event_queue import lifecycle, state_change
from tests.support.kubernetes import NEW, OLD

WORKERS = ("w1", "w2")


def handle_events(group, until):
    def handled():
        run = group.play("events", nodename_events_prune=True, nodename_prune_max=1).ok()
        assert until(), run.output

    eventually(handled, 180)


def test_two_instances_of_one_image_join_and_their_launch_hooks_complete(group):
    """The image is one minor version behind the cluster."""
    site, queue = group.site, group.queue
    group.build_image("w1", kube_version=OLD)
    ids = [group.launch(host) for host in WORKERS]
    queue.send(*(lifecycle(each, launch=True) for each in ids))
    for host in WORKERS:
        group.await_line(host, f"there is no parameter {PARAMETER}")
    group.play("publish_join").ok()

    nodes = [group.await_ready(host) for host in WORKERS]

    assert [node["status"]["nodeInfo"]["kubeletVersion"] for node in nodes] == [NEW, NEW]
    assert len({node["status"]["nodeInfo"]["machineID"] for node in nodes}) == 2
    assert {node["metadata"]["annotations"]["nodename.kube/account"] for node in nodes} == {"123456789012"}
    assert {node["metadata"]["labels"]["node.kubernetes.io/instance-type"] for node in nodes} == {"m7i.large"}
    handle_events(group, lambda: sorted(queue.completed) == sorted(ids))
    published = queue.client("ssm").get_parameter(Name=PARAMETER, WithDecryption=True)["Parameter"]["Value"]
    secret = json.loads(published)["token"].partition(".")[2]
    for host in WORKERS:
        assert group.lab.run(host, "systemctl is-active ssh", check=False).returncode
        assert secret not in site.output(host, "journalctl --output=cat")
        folders = "/etc /root /tmp /run/nodename /var/log /var/lib/cloud /var/lib/nodename /var/lib/kubelet"
        assert group.lab.run(host, f"grep -rlsFf - {folders}", stdin=secret, check=False).stdout == ""


def test_a_successor_at_the_same_address_joins_once_the_dead_node_is_gone(group):
    moto, dead = group.queue.moto, group.lab.instance("w2").instance_id
    moto.launch_as(dead, "terminated")
    for host in ("cp1", "w1"):
        moto.launch_as(group.lab.instance(host).instance_id)
    successor = group.launch("w2")
    group.queue.send(state_change(dead, "terminated"), lifecycle(successor, launch=True))
    group.await_line("w2", f"is held by the Node of {dead}")

    handle_events(group, lambda: successor in group.queue.completed)

    group.await_ready("w2")


def test_a_copy_of_a_joined_host_starts_no_kubelet(group):
    site, original = group.site, group.lab.instance("w1").instance_id
    before = site.nodes()[group.node_name("w1")]["status"]["addresses"]
    group.lab.save_image("w1", "joined")
    group.launch("w2", "joined")

    group.await_line("w2", f"holds the identity of {original}")

    group.lab.run("w2", "systemctl start kubelet")
    assert site.output("w2", "systemctl show kubelet --property=ExecMainPID --value") == "0"
    assert site.nodes()[group.node_name("w1")]["status"]["addresses"] == before


def test_a_joined_host_starts_without_the_metadata_service(group):
    site, lab, name = group.site, group.lab, group.node_name("w1")
    lab.power_on("w1")
    group.await_line("w1", "already joined")
    lab.run("w1", "cat >/etc/nodename/boot.d/90-away.yml", stdin=f"nodename_imds_endpoint: {lab.imds_endpoint}/away")
    lab.kill("w1")
    site.lab.kubectl("delete", "node", name)
    lab.power_on("w1")

    group.await_line("w1", "starts with its files as they are")

    def ready():
        assert is_ready(site.nodes().get(name, {"status": {}}))

    eventually(ready, 90)
