from tests.cluster.main_cluster import service_keeps_answering, web_pods
from tests.cluster.site import cordoned
from tests.support.event_queue import COMPLETE, DELETE, EventQueue, lifecycle


def test_a_lifecycle_message_drains_a_real_node(site):
    instance_id, seen = site.lab.instance("w1").instance_id, []
    assert "w1" in web_pods(site).values()

    def watch(call):
        if call.action in (COMPLETE, DELETE):
            on_node = site.get("pods", "--selector=app=web", "--field-selector=spec.nodeName=w1")["items"]
            seen.append((call.action, on_node))

    try:
        with EventQueue() as queue, service_keeps_answering(site):
            queue.watch = watch
            queue.send(lifecycle(instance_id))
            site.play("events", env=queue.env, nodename_queue_url=queue.url).ok()
            assert cordoned(site.nodes()) == {"w1"}
            assert seen == [(COMPLETE, []), (DELETE, [])]
            assert (queue.completed, queue.counts()) == ([instance_id], (0, 0))
    finally:
        site.play("uncordon", nodename_targets=instance_id).ok()
    assert cordoned(site.nodes()) == set()
    site.rolled_out("deployment/web")
