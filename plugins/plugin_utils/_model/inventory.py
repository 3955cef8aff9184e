"""What the inventory says about a host. Values are evaluated one by one, so a broken one harms only its users."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Mapping, Sequence

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.names import normalise
from ...module_utils._core.provider_id import is_instance_id
from ...module_utils._core.secrets import hidden
from .host import Known
from .setting import Setting
from .settings import Settings

PINS = ("kube_node_name", "kube_override_hostname")
CONTROL_PLANE_GROUPS = ("kube_control_plane", "kube-master", "kube_master", "kube-control-plane")
NODE_GROUPS = (*CONTROL_PLANE_GROUPS, "kube_node", "kube-node", "calico_rr", "calico-rr")
# Written beside a generated kube_override_hostname, which is therefore no pin.
GENERATED = "nodename_generated_name"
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


def members(groups: Mapping[str, Sequence[str]], names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(str(host) for name in names for host in groups.get(name, ())))


def read_settings(variables: Variables) -> Settings:
    values, errors = {}, {}
    for name in filter(variables.__contains__, Setting.ALL):
        try:
            values[name] = variables.get(name)
        except NodenameError as error:
            errors[name] = str(error)
    return Settings(values, errors)


def read_pins(task: Variables, inventory: Variables) -> dict[str, object]:
    """kube_override_hostname is read from the inventory alone, since a role's default for it is no pin."""
    pins = {PINS[0]: task.get(PINS[0]), PINS[1]: inventory.get(PINS[1])}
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
