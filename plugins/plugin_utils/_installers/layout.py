"""A host's installer together with the kubelet's service as it is there."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.files import FileCopies
from ...module_utils._systemd.units import Service
from .._edit import yaml_files
from .base import Installer

KUBELET_KIND = "KubeletConfiguration"


class Layout(NamedTuple):
    """`installed` says whether the host has a kubelet unit. If not, `service` is made from the stock unit `base`."""

    installer: Installer
    service: Service
    files: FileCopies
    installed: bool = True
    base: str = ""

    def config_files(self) -> list[str]:
        """The kubelet's config file and drop-ins that exist, weakest first. Drop-ins count in subfolders too."""
        main, folder = self.service.option("config"), self.service.option("config-dir")
        below = [path for path in self.files.texts if path.endswith(".conf")] + list(self.files.unreadable)
        drop_ins = [path for path in below if folder and f"{path}/".startswith(f"{folder.rstrip('/')}/")]
        found = [main, *sorted(drop_ins, key=lambda path: path.split("/"))]
        return [path for path in found if self.files.read(path) is not None]

    def setting(self, key: str) -> tuple[Any, str]:
        """A field of the kubelet's configuration, and the strongest file that sets it."""
        for path in reversed(self.config_files()):
            value = yaml_files.dig(yaml_files.document(self.files.read(path) or "", path, KUBELET_KIND), key)
            if value is not None:
                return value, path
        return None, ""

    def provider_id(self) -> str:
        return self.service.option("provider-id") or str(self.setting("providerID")[0] or "")

    def require_allowed(self, workflow: str) -> None:
        if workflow not in self.installer.workflows:
            raise NodenameError(
                f"it has the {self.installer.name} layout, on which {workflow} does not work. "
                f"{self.installer.instead_of(workflow)}"
            )
