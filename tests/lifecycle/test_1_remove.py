from tests.cluster.main_cluster import service_keeps_answering, web_pods
from tests.cluster.site import cordoned, undrainable


def test_what_the_cluster_would_not_survive_is_refused(site):
    site.play("remove", nodename_hosts="kube_control_plane").fails("last control plane", "No Node was touched")
    site.play("remove", "--check", nodename_targets="w2,cp2").ok().says("drain, leave etcd, reset cp2")
    assert (len(site.nodes()), cordoned(site.nodes())) == (5, set())


def test_a_worker_that_cannot_be_drained_stays_in_service(site):
    pid = site.kubelet_pid("w2")
    with undrainable(site, "w2"):
        site.play("remove", nodename_targets="w2", drain_timeout="5s", drain_retries=0).fails("default/stubborn-")
    assert (cordoned(site.nodes()), site.kubelet_pid("w2")) == (set(), pid)
    site.rolled_out("deployment/web")


def test_a_worker_is_removed_under_load_across_kills(site):
    target = {"nodename_targets": site.lab.instance("w2").instance_id}
    site.lab.kubectl("cordon", "w1")
    site.lab.kubectl("rollout", "restart", "deployment/web")
    site.rolled_out("deployment/web")
    site.lab.kubectl("uncordon", "w1")
    assert set(web_pods(site).values()) == {"w2"}
    with service_keeps_answering(site):
        site.kill("remove", when=lambda output: "Stop the kubelet and reset" in output, **target)
        site.kill("remove", when=lambda output: ": Delete the Node]" in output, **target)
        site.play("remove", **target).ok()
    assert "w2" not in site.nodes()
    assert set(web_pods(site).values()) == {"w1"}
    assert site.output("w2", "systemctl is-active kubelet; systemctl is-enabled kubelet; true").split() == [
        "inactive",
        "disabled",
    ]
    assert site.play("remove", **target).ok().says("already removed").changed == 0


def test_a_removed_host_can_join_again(site):
    site.play("install").ok()
    assert "w2" in site.nodes()
    assert site.audit()[0].ok()
