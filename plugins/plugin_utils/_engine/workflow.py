"""What a workflow tells the steps that all workflows share.

What only hosts need is imported where it is used, as imports are much of the cost of `audit_cluster`.
"""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.paths import TOOLS
from .._model.host import Host

if TYPE_CHECKING:
    from .._naming.fleet import Claims, Fleet
    from .context import Context

# What the kubelets and kube-proxies of a cluster have in common.
SHARED_PARTS = ("kubelet_config", "kube_proxy", "kube_proxy_config")
COMPONENTS = ("kubelet", "kubeadm", "kube_proxy")


class ApiPolicy(enum.Enum):
    """How a workflow reaches the API. It tries nodename_kubeconfig if that is set, or else the control planes."""

    OPTIONAL = "only with nodename_check_nodes and if every host could be read, and last through KUBECONFIG"
    ALWAYS = "whatever became of the hosts, and last through a kubeconfig that nobody named"
    REQUIRED = "waiting for an API that does not answer, and last through KUBECONFIG"
    NAMED = "waiting for an API that does not answer, and never through a kubeconfig that nobody named"
    CONTROL_PLANE = "as NAMED, but through the control planes first, since it needs their certificates"
    CONTROLLER = "through the controller's kubectl alone, with any kubeconfig, and without the role resolve"

    @property
    def waits(self) -> bool:
        return self is ApiPolicy.REQUIRED or self.named_only

    @property
    def named_only(self) -> bool:
        return self in (ApiPolicy.NAMED, ApiPolicy.CONTROL_PLANE)


class Work(enum.Enum):
    """What a workflow does to each host."""

    READS = "changes nothing"
    WRITES = "writes files, and restarts what reads them"
    DRAINS = "drains it for someone who may reboot it, or finish in another run"
    RUNS_KUBEADM = "writes files and runs kubeadm"


class Reads(NamedTuple):
    """What is read beside a host's names: some programs' versions, certificates' dates, and whether an API serves."""

    tools: tuple[str, ...] = ()
    dates: bool = False
    endpoint: bool = False
    # The version of the cluster that nodename_join_token leads to.
    invitation: bool = False
    # How the control plane's pods run. With this, a kubelet's certificate that is damaged counts as lost.
    credentials: bool = False


class Workflow:
    """Each subclass with a name is found by that name. `cluster_parts` are read beside the Nodes."""

    ALL: ClassVar[dict[str, Workflow]] = {}

    name = ""
    api = ApiPolicy.OPTIONAL
    cluster_parts: tuple[str, ...] = ()
    work = Work.READS
    # Those whose files it writes.
    components: tuple[str, ...] = ()
    # The operation whose steps serve wherever it has none of the same name.
    default_steps = ""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            Workflow.ALL[cls.name] = cls()

    def reads(self, host: Host) -> Reads:
        """kubeadm's version tells the format of its files, unless kube_version does."""
        if self.work is Work.RUNS_KUBEADM:
            return Reads(TOOLS)
        return Reads(
            ("kubeadm",) if "kubeadm" in self.components and not host.settings.values.get("kube_version") else ()
        )

    def explains_outage(self, host: Host) -> bool:
        """Whether the host shows why the API may be down, and the workflow is about to mend that."""
        return False

    def require_settings(self, context: Context) -> None:
        """Before each step on the controller. Hosts have settings of their own, which are checked with their plans."""


class HostWorkflow(Workflow):
    """It reads the hosts of its play, and decides for all of them at once."""

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        """Decide the names, run the checks and fill in `fleet.plans`. `others` are the hosts outside the batch."""
        from .._naming.fleet import check_nodes_exist, decide_names

        decide_names(fleet, others)
        check_nodes_exist(fleet, fatal=False)

    def arrange(self, fleet: Fleet, changing: list[str]) -> None:
        """Once every host's files are planned, fill in what concerns them all. `changing` have files to write."""


class NodeWorkflow(Workflow):
    """It is aimed at Nodes, and runs on the controller."""

    # Whether it may connect to hosts to learn whose the Nodes are that no providerID ties to an instance.
    asks_hosts = False
    # Whether kubespray's settings for a drain count.
    drains = True

    def require_settings(self, context: Context) -> None:
        if problems := context.settings.problems(self.drains):
            raise NodenameError(" ".join(problems))

    def instances(self, context: Context) -> set[str] | None:
        """Those for which it needs the inventory's word on their Nodes, or None if that may be any."""
        return set()
