"""How a setting is declared and read."""

from __future__ import annotations

import enum
import json
from typing import Any, Callable, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.secrets import hidden


class Topic(enum.Enum):
    """Each has a table on the settings page."""

    BATCHES = enum.auto()
    NAMES = enum.auto()
    FILES = enum.auto()
    API = enum.auto()
    INSTALL = enum.auto()
    BOOT = enum.auto()
    DRAIN = enum.auto()
    UPGRADE = enum.auto()
    RENEW = enum.auto()
    RENAME = enum.auto()
    REMOVE = enum.auto()
    EVENTS = enum.auto()
    ETCD = enum.auto()
    OUTPUT = enum.auto()
    MAINTENANCE = enum.auto()


class Help(NamedTuple):
    """What the settings page and the roles' argument specs say of a variable.

    `roles` lists it as an option, each as ROLE or ROLE.ENTRY_POINT. `unset` tells the default where no value can.
    """

    topic: Topic
    roles: str
    meaning: str
    unset: str = ""


class GivenValues(Protocol):
    values: dict[str, Any]
    errors: dict[str, str]


T = TypeVar("T")

# Well-formed stand-ins, for the copy of the settings that is kept in a registered variable.
STAND_INS = {"nodename_join_token": f"{'0' * 6}.{'0' * 16}", "nodename_certificate_key": "0" * 64}


class Setting(Generic[T]):
    ALL: ClassVar[dict[str, Setting[Any]]] = {}

    def __init__(self, variable: str, parser: Callable[[Any], T], default: T, about: Help) -> None:
        self.variable, self.parser, self.default, self.about = variable, parser, default, about
        self.ALL[variable] = self

    def __get__(self, settings: GivenValues, owner: object = None) -> T:
        if self.variable in settings.errors:
            raise NodenameError(settings.errors[self.variable])
        value = settings.values.get(self.variable)
        if value is None or (isinstance(value, str) and not value.strip()):
            # An empty root is most likely a sandbox path that failed to expand.
            if self.variable == "nodename_root" and self.variable in settings.values:
                raise NodenameError("nodename_root is empty. Set it to a folder, or to / for the host itself.")
            return self.default
        try:
            return self.parser(value)
        except NodenameError as error:
            quoted = "set" if self.variable in STAND_INS else hidden(shown(value))
            raise NodenameError(f"{self.variable} is {quoted}, {str(error).rstrip('.')}.") from None


def hide_secrets(value: Any) -> Any:
    if isinstance(value, str):
        return hidden(value)
    if isinstance(value, list):
        return [hide_secrets(item) for item in value]
    if isinstance(value, dict):
        # A secret is known by the key above it, or by the name beside it.
        secret = {key for key, item in value.items() if _is_secret(value.get("name") if key == "value" else key, item)}
        return {key: "__hidden__" if key in secret else hide_secrets(item) for key, item in value.items()}
    return value


def _is_secret(name: object, value: object) -> bool:
    line = f"{name}: {json.dumps(value)}"
    return isinstance(value, str) and hidden(line) != line
