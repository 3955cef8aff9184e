"""Cost per host, as the slope between two inventory sizes."""

import contextlib

from tests.benchmarks import measure, peers
from tests.benchmarks.measure import row
from tests.support.apiserver import ApiServer
from tests.support.metadata import MetadataServer
from tests.support.sandbox import Sandbox

SIZES = (5, 25)
FLEET_SIZES = (5, 50, 500)


@contextlib.contextmanager
def fleet(folder, size, api):
    """Joined hosts, each with its Node on a real API server."""
    with MetadataServer({}) as metadata:
        sandbox = Sandbox(folder / f"fleet{size}", metadata)
        sandbox.vars.update(
            nodename_kubeconfig=str(api.kubeconfig),
            nodename_kubectl=str(api.bin / "kubectl"),
            nodename_strategy="inventory",
        )
        for number in range(size):
            host = sandbox.add(f"node{number}", "kube_node" if number else "kube_control_plane")
            host.join(host.name).write("/etc/default/kubelet", f"KUBELET_EXTRA_ARGS=--hostname-override={host.name}\n")
            api.create_node(host.name, host.provider_id)
        yield sandbox
        api.clear()


def _requests(metadata, run):
    before = len(metadata.requests)
    run()
    return len(metadata.requests) - before


def against_peers(folder):
    instance = peers.BrowsableInstance("ip-10-0-0-5.corp.example.com", "i-0aaaa1111bbbb2222", "10.0.0.5")
    with ApiServer(folder / "api") as api, MetadataServer({"peer": instance}) as browsable:
        peers.copy_metadata_module(folder / "library", browsable.endpoint("peer"))
        kubectl = [str(api.bin / "kubectl"), f"--kubeconfig={api.kubeconfig}", f"--cache-dir={folder / 'cache'}"]
        tasks = {
            "ping": [{"ping": {}}],
            "facts": [{"nodename.kube.ec2_hostname_facts": {"endpoint": "{{ nodename_imds_endpoint }}"}}],
            "peer facts": [{"peer_metadata_facts": {}}],
            "peer configure": peers.configure_tasks(folder, kubectl),
        }
        plays = {name: measure.write_play(folder / f"{name}.yml", each) for name, each in tasks.items()}
        plays.update(configure="nodename.kube.configure", audit="nodename.kube.audit")
        costs = {name: [] for name in plays}
        for size in SIZES:
            with fleet(folder, size, api) as sandbox:
                sandbox.play("configure").ok()
                own = _requests(sandbox.metadata, lambda: sandbox.play(plays["facts"], "--limit=node0").ok())
                theirs = _requests(browsable, lambda: sandbox.play(plays["peer facts"], "--limit=node0").ok())
                # In turns, so that a slow spell of the machine hits all alike.
                turns = [
                    {name: measure.playbook(play, sandbox.inventory(), repeats=1).cpu for name, play in plays.items()}
                    for _ in range(measure.REPEATS)
                ]
                for name in plays:
                    costs[name].append(min(turn[name] for turn in turns))
    pings = {name: (large - small) / (costs["ping"][1] - costs["ping"][0]) for name, (small, large) in costs.items()}
    row("Hostname facts", f"{pings['facts']:.2f} pings, {own} requests", "1.3 pings, 4 requests")
    row("  ec2_metadata_facts", f"{pings['peer facts']:.2f} pings, {theirs} requests")
    row("configure on a converged host", f"{pings['configure']:.2f} pings", "4 pings")
    row("  those facts, three templates, two kubectl get node", f"{pings['peer configure']:.2f} pings")
    row("audit", f"{pings['audit']:.2f} pings", "3 pings")


def growth(folder):
    costs = {"names": [], "audit": []}
    with ApiServer(folder / "api") as api:
        for size in FLEET_SIZES:
            with fleet(folder, size, api) as sandbox:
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
