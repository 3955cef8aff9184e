"""What a workflow tells the steps that all workflows share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._components.programs_plan import TOOLS
from .._model.settings import Settings
from .._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names

if TYPE_CHECKING:
    from .step import Step

# What the kubelets and kube-proxies of a cluster have in common.
SHARED_PARTS = ("kubelet_config", "kube_proxy", "kube_proxy_config")
COMPONENTS = ("kubelet", "kubeadm", "kube_proxy")


class Workflow:
    """The defaults are those of one that decides names and changes nothing."""

    name = ""
    # Its own steps, in the order in which its role runs them.
    steps: tuple[Step, ...] = ()

    # What is gathered. `cluster_parts` are read beside the Nodes.
    cluster_parts: tuple[str, ...] = ()
    reads_hosts = True
    # Reads when the hosts' certificates expire.
    reads_dates = False
    # Reads the cluster whatever nodename_check_nodes says, and although some host could not be read.
    always_reads_cluster = False
    # Cannot go on without the cluster, and so waits for an API that does not answer.
    needs_cluster = False
    # Needs a control plane's certificates, so tries the control planes even ahead of nodename_kubeconfig.
    prefers_control_planes = False
    may_start_cluster = False
    # Uses no kubeconfig on the controller but the one that the settings name.
    named_kubeconfig_only = False

    # What is changed. `components` are those whose files it writes.
    components: tuple[str, ...] = ()
    runs_kubeadm = False
    repairs_cluster = False
    has_batches = False
    # Its later plays leave out the hosts whose files need no change.
    skips_converged = False
    # It works on hosts that it drains, for someone who may reboot them or finish in another run.
    maintains_hosts = False
    # It drains and stops hosts that have joined, so each must be the instance that the inventory names.
    takes_hosts_down = False

    @property
    def changes_hosts(self) -> bool:
        return bool(self.components) or self.maintains_hosts

    def programs(self, settings: Settings) -> tuple[str, ...]:
        """Those whose versions are read. kubeadm's tells the format of its files, unless kube_version does."""
        if self.runs_kubeadm:
            return TOOLS
        return ("kubeadm",) if "kubeadm" in self.components and not settings.values.get("kube_version") else ()

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        """Decide the names, run the checks and fill in `fleet.plans`. `others` are the hosts outside the batch."""
        decide_names(fleet, others)
        check_nodes_exist(fleet, fatal=False)
