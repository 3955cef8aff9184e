"""Cost per host, as the slope between two inventory sizes."""

import contextlib
import statistics

from tests.benchmarks import measure, peers
from tests.benchmarks.measure import row
from tests.support.apiserver import ApiServer
from tests.support.fleet import through
from tests.support.metadata import MetadataServer
from tests.support.sandbox import Sandbox

SIZES = (5, 35)
# A peer's host costs so much that a few make as clear a slope.
PEER_SIZES = (1, 5)
TURNS = 5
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


def _in_pings(turns, name):
    ratios = [turn[name] / turn["ping"] for turn in turns]
    return f"{statistics.median(ratios):.2f} pings ({min(ratios):.2f} to {max(ratios):.2f})"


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
        # Each turn has its own ping, so that a slow spell of the machine hits both sides of a ratio.
        turns = [{name: _slope(play, between[name]) for name, play in plays.items()} for _ in range(TURNS)]
    row("Hostname facts", f"{_in_pings(turns, 'facts')}, {own} requests", "1.3 pings, 4 requests")
    row("  ec2_metadata_facts", f"{_in_pings(turns, 'peer facts')}, {theirs} requests")
    row("configure on a converged host", _in_pings(turns, "configure"), "1.4 pings")
    row("  those facts, three templates, two kubectl get node", _in_pings(turns, "peer configure"))
    row("audit", _in_pings(turns, "audit"), "3 pings")


def growth(folder):
    costs = {"names": [], "audit": []}
    for size in FLEET_SIZES:
        with fleet(folder, size) as sandbox:
            for name, found in costs.items():
                repeats = 1 if size == FLEET_SIZES[-1] else measure.REPEATS
                found.append(measure.playbook(f"nodename.kube.{name}", sandbox.inventory(), repeats=repeats))
    few, some, many = FLEET_SIZES
    for name, (small, middle, large) in costs.items():
        ratio = ((large.cpu - small.cpu) / (many - few)) / ((middle.cpu - small.cpu) / (some - few))
        row(f"{name}: cost per host at {many} hosts against {some}", f"{ratio:.2f} times", "1.3 times")
        row(
            f"  peak memory at {few}, {some} and {many} hosts",
            ", ".join(f"{each.memory:.0f}" for each in (small, middle, large)) + " MB",
            "linear",
        )
