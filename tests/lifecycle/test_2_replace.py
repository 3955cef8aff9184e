from tests.cluster.main_cluster import provider_id, service_keeps_answering
from tests.cluster.site import is_ready
from tests.lifecycle.helpers import SNAPSHOTS, account, etcd_health, kill


def test_a_dead_control_plane_is_replaced_at_its_address(site):
    lab, old = site.lab, site.lab.instance("cp2").instance_id
    with account(site) as moto:
        kill(site, "cp2", "cp2")
        site.play("install").ok().says("cp2: left out, as it is unreachable")
        lab.replace("cp2")
        site.play("install").fails("nodename_replace_dead=true", "Nothing was changed")
        replace = {"env": moto.env, "nodename_replace_dead": True}
        site.play("install", **replace).fails(f"{old} is running", "Nothing was changed")
        moto.client().terminate_instances(InstanceIds=[old])
        site.play("install", "--check", **replace).ok().says("the etcd member cp2 at", "is to be deleted")
        assert etcd_health(site)["cp2"] is False
        with service_keeps_answering(site):
            site.play("install", **replace).ok().says("Saved a snapshot of etcd on cp1")
    assert etcd_health(site) == {"cp1": True, "cp2": True, lab.instance("cp3").instance_id: True}
    node = site.nodes()["cp2"]
    assert (is_ready(node), node["spec"]["providerID"]) == (True, provider_id(site, "cp2"))
    assert site.output("cp1", f"stat -c '%a %U' {SNAPSHOTS} {SNAPSHOTS}/*-install.db").split("\n") == [
        "700 root",
        "600 root",
    ]


def test_a_member_that_has_outlived_its_node_is_replaced(site):
    """A cloud controller deletes the Node of a terminated instance, and leaves its member."""
    lab, old = site.lab, site.lab.instance("cp3").instance_id
    lab.replace("cp3")
    site.get("nodes")
    lab.kubectl("delete", "node", old)
    site.play("install").fails(f"the dead etcd member {old}", "nodename_replace_dead=true")
    site.play("install", nodename_replace_dead=True).ok()
    assert etcd_health(site) == {"cp1": True, "cp2": True, lab.instance("cp3").instance_id: True}
