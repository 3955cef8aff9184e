"""What the inventory says about a host. Values are evaluated one by one, so a broken one harms only its users."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Collection, Mapping, NamedTuple, Sequence

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.names import normalise
from ...module_utils._core.provider_id import is_instance_id
from ...module_utils._core.secrets import hidden
from .host import Known
from .setting_types import Setting
from .settings import Settings


class Grouping(NamedTuple):
    """Another tool's groups. Those with everyday names count only for the hosts that are also in `parent`."""

    servers: str
    agents: str
    parent: str = "all"


K3S_ANSIBLE = Grouping("server", "agent", "k3s_cluster")
RKE2_ANSIBLE = Grouping("rke2_servers", "rke2_agents")
LABLABS_RKE2 = Grouping("masters", "workers", "k8s_cluster")
# playbooks/vars/hosts.yml has the same rules as host patterns.
_GROUPINGS = (K3S_ANSIBLE, RKE2_ANSIBLE, LABLABS_RKE2)
OWN_CONTROL_PLANES = ("kube_control_plane", "kube-master", "kube_master", "kube-control-plane")
_OWN_GROUPS = (*OWN_CONTROL_PLANES, "kube_node", "kube-node", "calico_rr", "calico-rr")
# These two are for `members`, which knows when another tool's group counts.
CONTROL_PLANE_GROUPS = (*OWN_CONTROL_PLANES, *(each.servers for each in _GROUPINGS))
NODE_GROUPS = (*_OWN_GROUPS, *(group for each in _GROUPINGS for group in (each.servers, each.agents)))

PINS = ("kube_node_name", "kube_override_hostname")
# Written beside a generated kube_override_hostname, which is therefore no pin.
GENERATED = "nodename_generated_name"
# The inventory plugin sets one of these for all hosts: the id of its cluster, or why it has not listed any.
INVENTORY_CLUSTER, INVENTORY_ERROR = "__nodename_inventory_cluster", "__nodename_inventory_error"
_NAMES = ("ansible_host", "ip", "access_ip", "private_ip_address", "private_dns_name")


class Variables:
    """`read` evaluates one of the `variables` to plain data, and raises NodenameError with the reason if it cannot."""

    def __init__(self, variables: Mapping[str, object], read: Callable[[str], object] | None = None) -> None:
        self._variables, self._read = variables, read or variables.__getitem__

    def __contains__(self, name: str) -> bool:
        return name in self._variables

    def get(self, name: str) -> Any:
        if name not in self._variables:
            return None
        try:
            return self._read(name)
        except NodenameError as error:
            reason = hidden(" ".join(str(error).split()))[:300].rstrip(".")
            raise NodenameError(f"{name} cannot be evaluated: {reason}. Correct it.") from None

    def first(self, *names: str) -> Any:
        """The first of some optional hints that has a value."""
        for name in names:
            with contextlib.suppress(NodenameError):
                if value := self.get(name):
                    return value
        return None


def _inside(groups: Mapping[str, Sequence[str]], grouping: Grouping, names: Collection[str]) -> list[str]:
    parent = set(groups.get(grouping.parent, ()))
    named = [group for group in (grouping.servers, grouping.agents) if group in names]
    return [host for group in named for host in groups.get(group, ()) if host in parent]


def grouping_of(groups: Mapping[str, Sequence[str]]) -> Grouping | None:
    """The first that has hosts, in an inventory that has none in kubespray's groups."""
    if any(map(groups.get, _OWN_GROUPS)):
        return None
    return next((each for each in _GROUPINGS if _inside(groups, each, NODE_GROUPS)), None)


def members(groups: Mapping[str, Sequence[str]], names: Sequence[str]) -> list[str]:
    grouping = grouping_of(groups)
    own = [host for name in names if name in _OWN_GROUPS for host in groups.get(name, ())]
    return list(dict.fromkeys(map(str, _inside(groups, grouping, names) if grouping else own)))


def read_settings(variables: Variables) -> Settings:
    values, errors = {}, {}
    for name in filter(variables.__contains__, Setting.ALL):
        try:
            values[name] = variables.get(name)
        except NodenameError as error:
            errors[name] = str(error)
    return Settings(values, errors)


def read_pins(task: Variables, inventory: Variables, others: Mapping[str, object] | None = None) -> dict[str, object]:
    """kube_override_hostname is read from the inventory alone, since a role's default for it is no pin.

    `others` are the names in the variables of another tool.
    """
    pins = {PINS[0]: task.get(PINS[0]), PINS[1]: inventory.get(PINS[1]), **(others or {})}
    if pins[PINS[1]] == inventory.get(GENERATED):
        del pins[PINS[1]]
    # An earlier resolution in this run has put its result in place of the pins.
    earlier = inventory.get("__resolve_node") or {}
    for variable in [variable for variable in pins if "name" in earlier and str(pins[variable]) == earlier["name"]]:
        pins[variable] = earlier["pins"].get(variable)
    return {variable: pin for variable, pin in pins.items() if pin is not None and str(pin).strip()}


def read_known(variables: Variables) -> Known:
    """The variables of usual static inventories and of amazon.aws.aws_ec2, with or without its prefix."""
    instance_id = normalise(str(variables.first("instance_id", "ec2_instance_id") or ""))
    placement = variables.first("placement", "ec2_placement")
    names = [variables.first(name, f"ec2_{name}") for name in _NAMES]
    private = [variables.first(name, f"ec2_{name}") for name in ("ip", "ip6", "private_ip_address")]
    return {
        "addresses": [address for address in private if isinstance(address, str)],
        "instance_id": instance_id if is_instance_id(instance_id) else None,
        "region": placement.get("region") if isinstance(placement, dict) else None,
        "names": [name for name in names if isinstance(name, str)],
    }
