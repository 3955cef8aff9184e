"""How the playbook events orders its work."""

import json

from tests.benchmarks.measure import row
from tests.support import ansible
from tests.support.apiserver import ApiServer
from tests.support.event_loop import add_node, noting_kubectl, pods
from tests.support.event_queue import EventQueue, instance, spot
from tests.support.fleet import through

WARNINGS = 10


def spot_warnings(folder):
    with ApiServer(folder / "events-api") as api, EventQueue() as queue:
        for number in range(WARNINGS):
            add_node(api, number)
            queue.send(spot(instance(number)))
        kubectl, commands = noting_kubectl(api, folder)
        variables = {**through(api), "nodename_kubectl": kubectl, "nodename_queue_url": queue.url}
        ansible.playbook("nodename.kube.events", "-e", json.dumps(variables), env=queue.env).ok()
        assert (pods(api), queue.counts()) == (set(), (0, 0))
    cordons = [verb for verb, _ in commands()].index("drain")
    row(
        f"events, {WARNINGS} spot warnings in one batch",
        f"{cordons} cordoned before the first drain",
        f"all {WARNINGS}",
    )
