"""The workers leave the cluster: one for a lifecycle hook and by `remove`, and the other by dying."""

from tests.cluster.lab import eventually
from tests.cluster.main_cluster import web_pods
from tests.cluster.site import cordoned, is_ready
from tests.support.event_queue import COMPLETE, DELETE, EventQueue, lifecycle
from tests.support.moto_server import MotoServer


def node_of(site, host):
    """Earlier tests may have renamed it."""
    instance_id = site.lab.instance(host).instance_id
    return next(name for name, node in site.nodes().items() if node["spec"]["providerID"].endswith(instance_id))


def test_a_lifecycle_message_drains_a_node_and_its_worker_is_removed(site):
    host = next(host for host in ("w1", "w2") if node_of(site, host) in web_pods(site).values())
    name, instance_id, seen = node_of(site, host), site.lab.instance(host).instance_id, []
    cordoned_before = cordoned(site.nodes())
    assert name not in cordoned_before

    def watch(call):
        if call.action in (COMPLETE, DELETE):
            on_node = site.get("pods", "--selector=app=web", f"--field-selector=spec.nodeName={name}")["items"]
            seen.append((call.action, on_node))

    with EventQueue() as queue:
        queue.watch = watch
        queue.send(lifecycle(instance_id))
        site.play("events", env=queue.env, nodename_queue_url=queue.url).ok()
        assert cordoned(site.nodes()) == cordoned_before | {name}
        assert seen == [(COMPLETE, []), (DELETE, [])]
        assert (queue.completed, queue.counts()) == ([instance_id], (0, 0))

    site.play("remove", nodename_targets=instance_id).ok()
    assert name not in site.nodes()
    state = site.output(host, "systemctl is-active kubelet; systemctl is-enabled kubelet; true")
    assert state.split() == ["inactive", "disabled"]
    del site.hosts[host]


def test_a_dead_worker_is_pruned(site):
    host = next(host for host in ("w1", "w2") if host in site.hosts)
    name, instance_id = node_of(site, host), site.lab.instance(host).instance_id
    staying = set(site.nodes()) - {name}
    assert site.nodes()[name]["metadata"]["annotations"]["nodename.kube/account"] == "123456789012"
    site.lab.kill(host)

    def is_down():
        assert not is_ready(site.nodes()[name])

    with MotoServer() as moto:
        moto.launch_as(instance_id, "terminated")
        eventually(is_down, 180)
        site.play("prune", env=moto.env, nodename_prune_after=0).ok().says(f"{instance_id} is terminated")
    assert set(site.nodes()) == staying
