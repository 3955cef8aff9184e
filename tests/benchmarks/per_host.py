"""Cost per host, as the slope between two inventory sizes."""

import contextlib

from tests.benchmarks import measure, peers
from tests.benchmarks.measure import row
from tests.support.apiserver import ApiServer
from tests.support.fleet import through
from tests.support.metadata import MetadataServer
from tests.support.sandbox import Sandbox

SIZES = (5, 35)
# A peer's host costs so much that a few make as clear a slope.
PEER_SIZES = (1, 5)
FLEET_SIZES = (5, 50, 500)


@contextlib.contextmanager
def fleet(folder, size):
    """Joined hosts, each with its Node on a real API server."""
    with ApiServer(folder / f"api{size}") as api, MetadataServer({}) as metadata:
        sandbox = Sandbox(folder / f"fleet{size}", metadata)
        sandbox.vars.update(through(api), nodename_strategy="inventory")
        for number in range(size):
            host = sandbox.add(f"node{number}", "kube_node" if number else "kube_control_plane")
            host.join(host.name).write("/etc/default/kubelet", f"KUBELET_EXTRA_ARGS=--hostname-override={host.name}\n")
            api.create_node(host.name, host.provider_id)
        yield sandbox


def _requests(metadata, run):
    before = len(metadata.requests)
    run()
    return len(metadata.requests) - before


def _slope(play, sandboxes):
    small, large = (measure.playbook(play, each.inventory(), repeats=1).cpu for each in sandboxes)
    return (large - small) / (len(sandboxes[1].hosts) - len(sandboxes[0].hosts))


def _in_pings(rounds, name):
    return measure.median_and_range([costs[name] / costs["ping"] for costs in rounds], "pings")


def against_peers(folder):
    instance = peers.BrowsableInstance("ip-10-0-0-5.corp.example.com", "i-0aaaa1111bbbb2222", "10.0.0.5")
    with contextlib.ExitStack() as stack:
        browsable = stack.enter_context(MetadataServer({"peer": instance}))
        peers.copy_metadata_module(folder / "library", browsable.endpoint("peer"))
        fleets = {size: stack.enter_context(fleet(folder, size)) for size in {*SIZES, *PEER_SIZES}}
        for sandbox in fleets.values():
            sandbox.play("configure").ok()
        tasks = {
            "ping": [{"ping": {}}],
            "facts": [{"nodename.kube.ec2_hostname_facts": {"endpoint": "{{ nodename_imds_endpoint }}"}}],
            "peer facts": [{"peer_metadata_facts": {}}],
            "peer configure": peers.configure_tasks(folder),
        }
        plays = {name: measure.write_play(folder / f"{name}.yml", each) for name, each in tasks.items()}
        plays.update(configure="nodename.kube.configure", audit="nodename.kube.audit")
        single = fleets[1]
        own = _requests(single.metadata, lambda: single.play(plays["facts"]).ok())
        theirs = _requests(browsable, lambda: single.play(plays["peer facts"]).ok())
        between = {name: [fleets[size] for size in (PEER_SIZES if "peer" in name else SIZES)] for name in plays}
        rounds = [{name: _slope(play, between[name]) for name, play in plays.items()} for _ in range(measure.ROUNDS)]
    row("Hostname facts", f"{_in_pings(rounds, 'facts')}, {own} requests", "1.3 pings, 4 requests")
    row("  ec2_metadata_facts", f"{_in_pings(rounds, 'peer facts')}, {theirs} requests")
    row("configure on a converged host", _in_pings(rounds, "configure"), "1.4 pings")
    row("  those facts, three templates, two kubectl get node", _in_pings(rounds, "peer configure"))
    row("audit", _in_pings(rounds, "audit"), "3 pings")


def _growth(costs):
    few, some, many = FLEET_SIZES
    small, middle, large = (cost.cpu for cost in costs)
    return ((large - small) / (many - few)) / ((middle - small) / (some - few))


def growth(folder):
    few, some, many = FLEET_SIZES
    with contextlib.ExitStack() as stack:
        inventories = [stack.enter_context(fleet(folder, size)).inventory() for size in FLEET_SIZES]
        for name in ("names", "audit"):
            rounds = [
                [measure.playbook(f"nodename.kube.{name}", inventory, repeats=1) for inventory in inventories]
                for _ in range(measure.ROUNDS)
            ]
            ratio = measure.median_and_range([_growth(costs) for costs in rounds], "times")
            row(f"{name}: cost per host at {many} hosts against {some}", ratio, "1.3 times")
            memory = ", ".join(f"{cost.memory:.0f}" for cost in rounds[-1])
            row(f"  peak memory at {few}, {some} and {many} hosts", f"{memory} MB", "linear")
