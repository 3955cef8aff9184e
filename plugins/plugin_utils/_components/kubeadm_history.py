"""How a host was initialised or joined, as far as its kubeadm files tell."""

from __future__ import annotations

from .._edit import yaml_files
from .._edit.yaml_files import Document
from .._model.host import Host
from .._naming import identity
from . import kubeadm_config


def documents(host: Host) -> list[Document]:
    paths = identity.kubeadm_files(host)
    return [document for path in paths for document in yaml_files.documents(host.files.read(path) or "", path)]


def patch_folders(host: Host) -> list[str]:
    """The settings count only for a host without such a file, as they may have changed since it joined."""
    found = [each for each in documents(host) if each.get("kind") in ("InitConfiguration", "JoinConfiguration")]
    if not found:
        given = kubeadm_config.overrides(host.settings)
        kinds = ["JoinConfiguration", *(["InitConfiguration"] if host.control_plane else [])]
        found = [given[kind] for kind in kinds if kind in given]
    folders = (yaml_files.dig(document, "patches", "directory") for document in found)
    return list(dict.fromkeys(str(folder).rstrip("/") for folder in folders if folder))
