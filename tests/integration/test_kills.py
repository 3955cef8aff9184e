"""prune, a replacement and events are killed at each step, and the next run finishes the work."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.wait import every, wait_until
from tests.support.event_loop import add_node, cordoned
from tests.support.event_queue import COMPLETE, DELETE, HEARTBEAT, RECEIVE, EventQueue, instance, lifecycle
from tests.support.moto_server import MotoServer

pytestmark = pytest.mark.slow


@pytest.fixture
def cp1(cluster):
    return cluster.add_joined("cp1", control_plane=True)


def kill_at(cluster, line, start):
    """Kill a run while the command hangs, before it has any effect."""
    hold, run = cluster.commands.hold(line), start()
    hold.wait()
    run.kill()
    hold.wait_until_killed()


def add_dead(cluster, moto, name, number, addresses=()):
    moto.launch_as(instance(number), "terminated")
    cluster.api.create_node(name, f"aws:///eu-west-1a/{instance(number)}", addresses, ready=False)


def test_prune(cluster, cp1):
    with MotoServer() as moto:

        def start():
            return cluster.start("prune", env=moto.env, nodename_prune_after=0, nodename_prune_max=2)

        add_dead(cluster, moto, "a", 91)
        add_dead(cluster, moto, "b", 92)
        for line in ("cordon a", "cordon b", "delete node a", "delete node b"):
            kill_at(cluster, f"cp1 kubectl {line}", start)
            assert "b" in cluster.nodes()
        start().wait().ok()
    assert list(cluster.nodes()) == [cp1.ec2_name]


def test_a_replacement(cluster, cp1):
    new = cluster.add("w1")
    with MotoServer() as moto:

        def start():
            return cluster.start("install", env=moto.env, nodename_replace_dead=True)

        add_dead(cluster, moto, new.ec2_name, 91, [new.address])
        for line in ("cordon w1", "delete node w1", "create token"):
            kill_at(cluster, f"cp1 kubectl {line}", start)
            assert not new.kubelet.pid
        start().wait().ok()
    cluster.assert_in_service(new, new.ec2_name)
    assert list(cluster.nodes()) == [cp1.ec2_name, new.ec2_name]
    assert "out-of-service" not in str(cluster.nodes()[new.ec2_name]["spec"])


@pytest.mark.usefixtures("cp1")
@pytest.mark.parametrize("step", [RECEIVE, "cordon n1", HEARTBEAT, "drain n1", COMPLETE, DELETE])
def test_events(cluster, step):
    """A call to AWS still takes effect, but its answer reaches nobody."""
    add_node(cluster.api, 1)
    with EventQueue() as queue:

        def start():
            return cluster.start("events", env=queue.env, nodename_queue_url=queue.url)

        queue.send(lifecycle(instance(1)))
        if ":" in step:
            run = start()
            queue.watch = lambda call: call.action == step and run.kill()
            assert run.wait().code == -9
        else:
            kill_at(cluster, f"cp1 kubectl {step}", start)
        assert not (queue.completed and cluster.pods())
        assert wait_until(lambda: not queue.counts()[1], bool, every(0.5, 60))
        queue.watch = lambda call: None
        start().wait().ok()
        assert (cordoned(cluster.api), cluster.pods()) == ({"n1"}, [])
        assert (queue.completed, queue.counts()) == ([instance(1)], (0, 0))
