"""What rules out a rename. `rename` refuses for it, and the audit does not offer what would be refused."""

from __future__ import annotations

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._kube.evidence import weigh
from ...module_utils._kube.node_move import OWNER
from ...module_utils._kube.nodes import Node
from .._installers.registry import layout_of
from .._model.cluster import Cluster
from .._model.host import Host
from .._naming import precedence
from .._naming.fleet import Fleet
from .._naming.ownership import machine_of
from .join.join_plan import require_not_endpoint


def require_free_name(host: Host, new: str, cluster: Cluster, resumed: bool) -> None:
    node = cluster.node(new)
    if not node:
        return
    ours = weigh(node, machine_of(host)).ours
    if not (resumed and (ours or (ours is None and (OWNER in node["reasons"] or host.registered == new)))):
        stale = "" if node["ready"] else "; or, if that Node is stale, take it out with nodename.kube.remove"
        raise NodenameError(
            f"the name {shown(new)} is in use by the Node of {node['instance_id'] or 'another machine'}. "
            f"Pin another kube_node_name{stale}."
        )


def require_old_node(node: Node | None, old: str, resumed: bool) -> None:
    if not node and not resumed:
        raise NodenameError(f"the cluster has no Node {shown(old)} to take over from. Run nodename.kube.audit.")
    if node and node["upgrading_to"]:
        raise NodenameError(f"its upgrade to {node['upgrading_to']} is unfinished. Run nodename.kube.upgrade first.")


def require_other_control_plane(fleet: Fleet, old: str, new: str) -> None:
    cluster = fleet.cluster
    others = [node for node in cluster.nodes if node["control_plane"] and node["name"] not in (old, new)]
    if not others and (cluster.live or len(fleet.control_planes) < 2):
        raise NodenameError("it is the cluster's only control plane, which cannot leave and rejoin. Add another first.")
    if cluster.live and not any(node["ready"] for node in others):
        raise NodenameError("no other control plane is Ready to serve the API meanwhile. Fix one first.")


def obstacle(fleet: Fleet, host: Host, old: str) -> str:
    """Why a new rename would be refused, as far as an audit has read. It runs no program, and lists no pod."""
    cluster = fleet.cluster
    try:
        layout_of(host).require_allowed(OWNER)
        new = precedence.wanted_name(host).name
        if host.control_plane:
            require_other_control_plane(fleet, old, new)
        if host.control_plane and cluster.parts.get("endpoint"):
            require_not_endpoint(host, old, cluster)
        if cluster.live:
            require_old_node(cluster.node(old), old, resumed=False)
        if new != old:
            require_free_name(host, new, cluster, resumed=False)
    except NodenameError as error:
        return str(error)
    return ""
