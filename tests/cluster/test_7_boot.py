"""A new instance at w3's address boots from a sealed image, and joins with nobody logged in."""

from tests.cluster.group import open_group


def test_an_instance_joins_at_its_first_boot(site):
    site.lab.replace("w3")
    with open_group(site) as group:
        group.build_image("w3", kube_version=site.version())
        group.play("publish_join").ok()
        group.launch("w3")
        node = group.await_ready("w3")
    assert node["metadata"]["labels"]["topology.kubernetes.io/zone"] == "eu-west-1a"
    assert node["metadata"]["annotations"]["nodename.kube/account"] == "123456789012"
    assert site.output("w3", "hostname") == "ip-10-77-0-15"
