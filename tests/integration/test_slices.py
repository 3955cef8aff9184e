"""Parts of one inventory, as AWX's job slices or --limit make them."""

from urllib.parse import urlsplit

from ansible_collections.nodename.kube.plugins.module_utils._kube.discovery import serves_a_cluster
from tests.support.apiserver import free_ports
from tests.support.fleet import through


def test_slices_give_the_names_of_the_whole(sandbox):
    sandbox.add("control", "kube_control_plane")
    sandbox.add("pinned", kube_node_name="pin")
    sandbox.add("joined").join("old")
    sandbox.add("short", nodename_strategy="short")
    everyone, sliced = dict(sandbox.hosts), {}
    whole = sandbox.report("names")[1]["hosts"]
    for start in range(2):
        sandbox.hosts = dict(list(everyone.items())[start::2])
        sliced.update(sandbox.report("names")[1]["hosts"])
    assert sliced == whole
    assert whole.keys() == everyone.keys()


def test_a_clash_outside_the_slice_is_caught_by_its_node_or_its_pin(sandbox, api):
    inside, outside = sandbox.add("inside"), sandbox.add("outside")
    sandbox.add("pinned-inside", kube_node_name="pin")
    sandbox.add("pinned-outside", kube_node_name="pin")
    api.create_node(inside.ec2_name, outside.provider_id)
    sandbox.play("names", "--limit", "*inside", **through(api)).fails(
        f"inside: the name '{inside.ec2_name}' belongs to the Node of {outside.instance.instance_id}",
        "duplicate name 'pin', shared by pinned-outside, pinned-inside",
    )
    assert {request.key for request in sandbox.metadata.requests} == {"inside", "pinned-inside"}


def test_a_slice_that_knows_no_other_host_still_meets_their_nodes(sandbox, api):
    inside = sandbox.add("inside")
    api.create_node(inside.ec2_name, "aws:///eu-west-1a/i-0bbbbbbbbbbbbbbbb")
    sandbox.play("configure", **through(api)).fails("inside: the name", "belongs to the Node of i-0bbbbbbbbbbbbbbbb")
    assert inside.files() == {}


def test_a_control_plane_alone_in_its_slice_can_tell_that_the_cluster_exists(sandbox, api):
    assert serves_a_cluster(urlsplit(api.url).netloc)
    assert not serves_a_cluster(f"127.0.0.1:{free_ports(1)[0]}")
    assert not serves_a_cluster(urlsplit(sandbox.metadata.endpoint()).netloc)
