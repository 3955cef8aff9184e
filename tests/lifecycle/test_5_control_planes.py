from tests.lifecycle.helpers import account, etcd_health, kill


def test_prune_takes_a_dead_control_plane_out_with_its_member(site):
    with account(site) as moto:
        kill(site, "cp3", "cp3")
        refused = site.play("remove", nodename_targets="cp2")
        refused.fails("'cp3' is not Ready, and two may not be down at once", "No Node was touched")
        assert etcd_health(site) == {"cp1": True, "cp2": True, "cp3": False}
        moto.client().terminate_instances(InstanceIds=[site.lab.instance("cp3").instance_id])
        site.play("prune", env=moto.env, nodename_prune_after=0).ok().says("Saved a snapshot")
    assert "cp3" not in site.nodes()
    assert etcd_health(site) == {"cp1": True, "cp2": True}
    del site.hosts["cp3"]


def test_the_first_control_plane_is_removed_across_a_kill(site):
    site.kill("remove", when=lambda output: "Stop the kubelet and reset" in output, nodename_hosts="cp1")
    site.play("remove", nodename_hosts="cp1").ok()
    assert "cp1" not in site.nodes()
    assert etcd_health(site, "cp2") == {"cp2": True}
    assert site.output("cp1", "find /etc/kubernetes /var/lib/nodename -name '*admin.conf' -o -name '*.key'") == ""
    site.rolled_out("deployment/web")
    site.play("remove", nodename_hosts="cp2").fails("last control plane")
