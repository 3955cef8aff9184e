"""The node names that Calico has on a host."""

from __future__ import annotations

import re
from typing import Any, Iterator

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.files import Files
from .._edit import yaml_files
from .._edit.yaml_files import Document

_TYPE = re.compile(r'"type"\s*:\s*"calico"')


def _plugins(config: Any, default_type: str) -> Iterator[Document]:
    """Calico's entries in a single configuration, a list of plugins, or the delegates of Multus."""
    if not isinstance(config, dict):
        return
    config = {key.lower(): value for key, value in config.items()}  # Go reads JSON keys in any case
    inner = [each for key in ("plugins", "delegates") if isinstance(config.get(key), list) for each in config[key]]
    if not inner and config.get("type", default_type) == "calico":
        yield config
    for each in inner:
        yield from _plugins(each, default_type)


def _plugins_in(path: str, files: Files) -> list[Document]:
    """A broken file is an error only if its name or its text shows it to be Calico's."""
    named, text = "calico" in path.rpartition("/")[2].lower(), ""
    try:
        text = files.read(path) or ""
        return list(_plugins(yaml_files.document(text, path), "calico" if named else ""))
    except NodenameError:
        if named or _TYPE.search(text):
            raise
        return []


def _plugin_name(plugin: Document, path: str, files: Files) -> tuple[str, str] | None:
    """In the order of the plugin's DetermineNodename: nodename, the nodename file, hostname, the OS hostname."""
    if name := yaml_files.dig(plugin, "nodename"):
        return str(name), path
    file = str(yaml_files.dig(plugin, "nodename_file") or paths.CALICO_NODENAME)
    if name := (files.read(file) or "").strip():
        return None if file == paths.CALICO_NODENAME else (name, file)  # that one is listed already
    if name := yaml_files.dig(plugin, "hostname"):
        return str(name), path
    # Unless the file is optional, the plugin waits for calico-node to write it.
    return ("", path) if yaml_files.dig(plugin, "nodename_file_optional") == "true" else None


def names(files: Files) -> Iterator[tuple[str, str]]:
    """calico-node's name and those of the CNI plugin, each with its file. An empty name means the OS hostname."""
    if name := (files.read(paths.CALICO_NODENAME) or "").strip():
        yield name, paths.CALICO_NODENAME
    errors = []
    for path in sorted(path for pattern in paths.CNI_CONFIGS for path in files.glob(pattern)):
        try:
            yield from filter(None, (_plugin_name(plugin, path, files) for plugin in _plugins_in(path, files)))
        except NodenameError as error:
            errors.append(str(error))
    if errors:
        raise NodenameError(" ".join(errors))
