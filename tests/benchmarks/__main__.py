import sys
import tempfile
from pathlib import Path

from tests.support.ansible import ROOT

sys.path.insert(0, str(ROOT / ".collections"))

from tests.benchmarks import batches, boot, controller, drain, events, installers, large_cluster, per_host

BENCHMARKS = {
    each.__name__: each
    for each in (
        per_host.against_peers,
        batches.matching,
        batches.ec2_api,
        batches.prune,
        boot.boot_name,
        boot.boot_join,
        drain.full_nodes,
        events.event_latency,
        events.spot_warnings,
        large_cluster.small_cluster,
        large_cluster.large_cluster,
        per_host.growth,
        controller.controller_growth,
    )
}

USUAL = list(BENCHMARKS)
# These build whole clusters, and so have a target of their own.
BENCHMARKS["against_kubespray"] = installers.against_kubespray
BENCHMARKS["against_kubeadm"] = installers.against_kubeadm

for name in sys.argv[1:] or USUAL:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark {name}. Choose among: {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory() as folder:
        BENCHMARKS[name](Path(folder))
