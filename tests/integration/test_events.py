"""The playbook events and its examples, and the events that only `drain` takes."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.wait import every, wait_until
from tests.support import ansible, rulebook
from tests.support.event_loop import add_node, cordoned, handle, pods, started
from tests.support.event_queue import (
    COMPLETE,
    DELETE,
    HEARTBEAT,
    EventQueue,
    instance,
    lifecycle,
    rebalance,
    scheduled,
    spot,
    state_change,
)
from tests.support.fleet import through
from tests.support.metadata import Instance, MetadataServer
from tests.support.pods import protect

EXAMPLES = ansible.ROOT / "docs/examples/events"


@pytest.fixture
def queue():
    with EventQueue() as opened:
        yield opened


def eventually(look):
    return wait_until(look, bool, every(0.1, 120))


def with_kubectl(api, queue):
    return {**queue.env, "PATH": os.pathsep.join([str(ansible.BIN), str(api.bin), os.environ["PATH"]])}


def test_through_the_next_control_plane_when_one_dies_and_no_secret_is_printed(cluster, api, queue):
    first = cluster.add_joined("cp1", control_plane=True)
    cluster.add_joined("cp2", control_plane=True)
    add_node(api, 1)
    add_node(api, 3)

    def die(call):
        if call.action == DELETE and len(queue.made(DELETE)) == 2:
            first.remove("/etc/kubernetes/admin.conf")
            queue.send(lifecycle(instance(3)))

    queue.watch = die
    queue.send(lifecycle(instance(1)), lifecycle(instance(1)), lifecycle(instance(2)))
    run = cluster.play("events", "-vvv", env=queue.env, nodename_queue_url=queue.url).ok()
    run.says("localhost -> cp1", "so cp2 is next", "has no Node here")
    assert [line for line in cluster.commands.take() if "cordon" in line] == [
        "cp1 kubectl cordon n1",
        "cp2 kubectl cordon n3",
    ]
    assert (pods(api), queue.completed, queue.counts()) == (set(), [instance(1), instance(3)], (1, 0))
    assert [secret for secret in {"secret-token", *queue.secrets()} if secret in run.output] == []


def test_a_killed_main_process_stops_the_drain_and_the_next_run_finishes(api, queue, tmp_path):
    add_node(api, 1)
    budget = protect(api, "p1")
    queue.send(lifecycle(instance(1)))
    variables = json.dumps({**through(api), "nodename_queue_url": queue.url})
    with started(["ansible-playbook", "nodename.kube.events", "-e", variables], queue.env, tmp_path / "log") as process:
        assert eventually(lambda: queue.made(HEARTBEAT) and cordoned(api)), (tmp_path / "log").read_text()
        process.kill()
        process.wait()
        assert eventually(lambda: queue.counts() == (1, 0))
    api.request("DELETE", budget)
    assert (pods(api), queue.made(COMPLETE)) == ({"p1"}, [])
    handle(api, queue)
    assert (pods(api), queue.completed, queue.counts()) == (set(), [instance(1)], (0, 0))


def test_a_kubeconfig_that_nobody_named_is_not_used(api, queue):
    env = {**with_kubectl(api, queue), "KUBECONFIG": api.kubeconfig}
    run = ansible.playbook("nodename.kube.events", "-e", f"nodename_queue_url={queue.url}", env=env)
    run.fails("set nodename_kubeconfig")
    assert queue.calls == []


@pytest.mark.filterwarnings("ignore:Tried to parse AWS..SQS..QueuePolicy")
def test_the_eventbridge_rules_deliver_what_the_systemd_unit_handles(api, queue):
    stacks = queue.client("cloudformation")
    stacks.create_stack(StackName="events", TemplateBody=(EXAMPLES / "eventbridge.json").read_text())
    queue.url = queue.sqs.get_queue_url(QueueName="node-events")["QueueUrl"]
    for number in range(1, 7):
        add_node(api, number)
    wanted = [spot(instance(1)), rebalance(instance(2)), state_change(instance(3), "stopping"), scheduled(instance(4))]
    wanted += [lifecycle(instance(5)), lifecycle(instance(6), launch=True), state_change(instance(6), "running")]
    others = [state_change(instance(6), "pending"), lifecycle(instance(6), LifecycleHookName="backup")]
    entries = [
        {"Source": each["source"], "DetailType": each["detail-type"], "Detail": json.dumps(each["detail"])}
        for each in [*wanted, *others]
    ]
    queue.client("events").put_events(Entries=entries)
    assert queue.counts() == (len(wanted), 0)

    unit = (EXAMPLES / "nodename-events.service").read_text().replace("\\\n", " ")
    values = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.MULTILINE))
    values.update(QUEUE_URL=queue.url, QUEUE_TIME="2s", CLUSTER_KUBECONFIG=str(api.kubeconfig))
    command = re.sub(r"\$\{(\w+)}", lambda found: values[found[1]], re.search(r"ExecStart=(.*)", unit)[1])
    ansible.run(*shlex.split(command), env=with_kubectl(api, queue)).ok()
    assert (pods(api), sorted(queue.completed), queue.counts()) == ({"p4", "p6"}, [instance(5), instance(6)], (0, 0))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit():
    run = ansible.run("systemd-analyze", "verify", EXAMPLES / "nodename-events.service")
    assert (run.code, "nodename-events" in run.output) == (0, False), run.output


def test_the_rulebook_runs_the_playbook_which_deletes_the_message(api, queue, tmp_path):
    program, log = rulebook.program(), tmp_path / "log"
    add_node(api, 1)
    queue.send(lifecycle(instance(1)))
    folder = Path(shutil.copytree(EXAMPLES, tmp_path / "events"))
    variables = {"nodename_queue_url": queue.url, "nodename_kubeconfig": str(api.kubeconfig)}
    (folder / "vars.yml").write_text(json.dumps(variables))
    arguments = re.search(r"#   ansible-rulebook (.*)", (folder / "rulebook.yml").read_text())[1].split()
    with started([program, *arguments], {**with_kubectl(api, queue), "PYTHONUNBUFFERED": 1}, log, folder) as process:
        eventually(lambda: "PLAY RECAP" in log.read_text() or process.poll() is not None)
    assert (pods(api), queue.completed, queue.counts()) == (set(), [instance(1)], (0, 0)), log.read_text()


def test_drain_takes_an_instance_action_and_an_empty_file(api, tmp_path):
    add_node(api, 1, provider_id=None, addresses=["10.0.0.1"])
    add_node(api, 2)
    file, own = tmp_path / "event", Instance("ip-10-0-0-1.eu-west-1.compute.internal", instance(1), "10.0.0.1")
    with MetadataServer({"own": own}) as metadata:
        variables = {**through(api), "nodename_event": str(file), "nodename_imds_endpoint": metadata.endpoint()}
        file.write_text("\n")
        ansible.playbook("nodename.kube.drain", "-e", json.dumps(variables)).ok().says("The event is empty")
        assert (cordoned(api), metadata.requests) == (set(), [])
        file.write_text('{"action": "terminate", "time": "2030-01-01T08:22:00Z"}')
        ansible.playbook("nodename.kube.drain", "-e", json.dumps(variables)).ok().says("(from the instance)")
    assert (cordoned(api), pods(api)) == ({"n1"}, {"p2"})
