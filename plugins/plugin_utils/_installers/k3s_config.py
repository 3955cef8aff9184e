"""The settings of the next start of k3s or RKE2, in the programs' own precedence."""

from __future__ import annotations

import posixpath
import re
from typing import Iterable, Iterator, Mapping, NamedTuple

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.files import FileCopies
from ...module_utils._host import supervisor
from ...module_utils._systemd.units import Given, Service, check_comments, load_service
from .._edit import yaml_files

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_TRUE = ("1", "t", "T", "true", "True", "TRUE")
_ALIASES = {"d": "data-dir"}
# The settings that matter here and have a variable, which is the program's name and theirs in capitals.
_IN_ENVIRONMENT = ("node-name", "data-dir", "cloud-provider-name", "node-name-from-cloud-provider-metadata")


def _scalar(node: Node) -> str | None:
    """A value as the program turns it into a flag's, so that `yes` is true and 007 is 7. None for a null."""
    if not isinstance(node, ScalarNode) or node.tag == f"{_TAG}null":
        return None
    if node.tag == f"{_TAG}bool" or (not node.style and node.value in ("y", "Y", "n", "N")):
        return str(node.value.lower() in ("y", "yes", "true", "on")).lower()
    if node.tag == f"{_TAG}int" and re.fullmatch("0[0-7]+", node.value):
        return str(int(node.value, 8))
    return str(node.value).strip()


def _entries(text: str, path: str) -> Iterator[tuple[str, list[str] | None]]:
    """The keys of the first document in order, repeated ones too, and their values. A null has none."""
    yaml_files.documents(text, path)  # for its errors
    clean = text.lstrip("\ufeff")
    root = next(yaml.compose_all(clean.replace("\t", " ") if clean.lstrip().startswith("{") else clean, _LOADER), None)
    for key, value in root.value if isinstance(root, MappingNode) else []:
        if isinstance(value, SequenceNode):
            yield str(key.value), [_scalar(item) or "" for item in value.value]
        else:
            yield str(key.value), None if (single := _scalar(value)) is None else [single]


def merge(texts: Mapping[str, str]) -> list[Given]:
    """The flags that some files amount to. A later key replaces an earlier one, unless it ends in a plus."""
    merged: dict[str, list[Given]] = {}
    nulls: set[str] = set()
    for path, text in texts.items():
        for written, values in _entries(text, path):
            key = written[:-1] if written.endswith("+") else written
            appends = key != written and key in merged
            kept = merged[key] if appends and key not in nulls else []
            is_null = values is None and not appends
            merged[key] = [*kept, *(Given(key, value, path, "") for value in ([""] if is_null else values or []))]
            nulls = nulls | {key} if is_null else nulls - {key}
    return [given for each in merged.values() for given in each]


def passed_on(arguments: Iterable[Given]) -> Iterator[Given]:
    """The flags in the values of a setting such as kubelet-arg."""
    for given in arguments:
        flag, equals, value = given.value.lstrip("-").partition("=")
        if flag:
            yield given._replace(name=flag.rstrip("+-").replace("_", "-"), value=value if equals else "true")


class NextStart(NamedTuple):
    """`settings` are weakest first: the environment, the files, and the command's flags."""

    program: str
    config: str
    settings: list[Given]

    def every(self, key: str) -> list[Given]:
        return [given for given in self.settings if given.name == key]

    def last(self, key: str) -> Given | None:
        return next(reversed(self.every(key)), None)

    def switched_on(self, key: str) -> Given | None:
        given = self.last(key)
        return given if given and given.value in _TRUE else None

    @property
    def data_dir(self) -> str:
        given = self.last("data-dir")
        return posixpath.normpath(given.value if given and given.value else supervisor.default_data_dir(self.program))


def _from_environment(program: str, service: Service) -> Iterator[Given]:
    for key in _IN_ENVIRONMENT:
        variable = f"{program}_{key}".upper().replace("-", "_")
        if service.value_of(variable):
            yield Given(key, service.value_of(variable), service.environment[variable].file, variable)


def read_start(program: str, unit: str, files: FileCopies) -> NextStart:
    """Without a `unit`, only the files in their usual place are known."""
    service = load_service(unit, files) if unit else supervisor.NO_UNIT
    if unit and not supervisor.role_of(program, service):
        raise NodenameError(
            f"{service.command_file} does not run `{program} server` or `{program} agent` itself, so its flags cannot "
            f"be read. Make its ExecStart call {program} directly."
        )
    check_comments(service, files)
    config = supervisor.config_file(program, service)
    if not config.startswith("/"):
        raise NodenameError(
            f"{unit}.service takes its configuration from {shown(config)}, which is no absolute path on the host. "
            "Give it the path of a file."
        )
    files.read(f"{config}.d")  # raises if the folder could not be listed
    paths = supervisor.config_files(config, [*files.texts, *files.unreadable])
    in_files = merge({path: files.read(path) or "" for path in paths})
    found = [*_from_environment(program, service), *in_files, *supervisor.command_flags(service)]
    return NextStart(program, config, [given._replace(name=_ALIASES.get(given.name, given.name)) for given in found])
