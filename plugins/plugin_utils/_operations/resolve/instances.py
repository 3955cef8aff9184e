"""What a workflow that is given instances, and no hosts, needs of the inventory for the Nodes that name none."""

from __future__ import annotations

import contextlib

from ....module_utils._core.errors import NodenameError
from ..._engine.context import Context
from ..._engine.workflow import NodeWorkflow
from ..._installers.ansible_projects import project_of
from ..._installers.registry import is_name_only
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._model.inventory import CONTROL_PLANE_GROUPS, NODE_GROUPS, members, read_known, read_pins
from ..._model.settings import Settings
from ..._naming import instances

# They are read one after the other, while an instance may have two minutes left.
_MOST_READ = 50


def _unread(context: Context, name: str) -> Host:
    inventory = context.inventory(name)
    host = Host(name, Settings({}), known=read_known(inventory), error="it was not read.", unreachable=True)
    project = project_of(context.groups, name, inventory)
    try:
        host.pins = read_pins(inventory, inventory, project.pins() if project else None)
    except NodenameError:  # without its pin, nothing else may speak for it
        host.known["instance_id"] = None
    return host


def _has_node(host: Host, cluster: Cluster) -> bool:
    with contextlib.suppress(NodenameError):
        return bool(instances.node_of(host, cluster))
    return False


def require_inventorys(context: Context, cluster: Cluster) -> None:
    """For a cluster that was reached by a kubeconfig which nobody named, in place of the inventory's control planes."""
    if not any(_has_node(_unread(context, name), cluster) for name in members(context.groups, CONTROL_PLANE_GROUPS)):
        raise NodenameError(
            "No control plane in the inventory answered, and the cluster in KUBECONFIG has none of them as a Node. "
            "If that cluster is meant, set nodename_kubeconfig. No Node was touched."
        )


def survey(context: Context, cluster: Cluster) -> tuple[list[Host], list[str]]:
    """The hosts as the inventory has them, and the names of those that should be asked as well."""
    workflow = context.workflow
    if not isinstance(workflow, NodeWorkflow) or all(node["instance_id"] for node in cluster.nodes):
        return [], []
    wanted = workflow.instances(context)
    if wanted is not None and not (wanted := wanted.difference(cluster.by_instance)):
        return [], []
    hosts = [_unread(context, str(name)) for name in members(context.groups, NODE_GROUPS) or context.groups["all"]]
    known = [host for host in hosts if host.instance_id and host.instance_id not in cluster.by_instance]
    if wanted is None:
        if not workflow.asks_hosts:
            return known, []
        asked, complete = [host for host in known if not _has_node(host, cluster)], False
    else:
        asked = [host for host in known if host.instance_id in wanted]
        complete = wanted <= {host.instance_id for host in asked}
    if not (complete or context.settings.ec2_api) and any(is_name_only(node["provider_id"]) for node in cluster.nodes):
        nodes = set(members(context.groups, NODE_GROUPS))
        asked += [host for host in hosts if not host.instance_id and host.name in nodes]
    if len(asked) > _MOST_READ:
        context.notes.append(
            f"Only {_MOST_READ} of {len(asked)} hosts are asked for their instance and their Node. Give each host its "
            "instance_id and private_ip_address in the inventory, or set nodename_ec2_api=true."
        )
    return known, [host.name for host in asked[:_MOST_READ]]
