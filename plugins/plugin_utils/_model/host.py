"""One inventory host, as the controller knows it after a look at it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Mapping, TypedDict

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.files import FileCopies
from ...module_utils._core.names import Ec2Names
from ...module_utils._host.disk import digest
from ...module_utils._host.snapshot_types import Certificate, Snapshot
from .settings import Settings


class Known(TypedDict, total=False):
    """What the inventory and the EC2 API tell of a host. `warnings` apply if its name is not the inventory's.

    `layout` is the one that its groups stand for.
    """

    instance_id: str | None
    region: str | None
    names: list[str]
    addresses: list[str]
    ec2: Ec2Names
    ec2_error: str
    state: str
    warnings: list[str]
    layout: str


@dataclass(eq=False)
class Host:
    """`snapshot` is empty if the host could not be read, and `error` says why.

    `earlier_plan` has the switches of the plan that an earlier play of this run made for it, and `earlier_machine`
    the instance id and the machine id that it had then.
    """

    name: str
    settings: Settings
    control_plane: bool = False
    pins: dict[str, object] = field(default_factory=dict)
    known: Known = field(default_factory=lambda: Known())
    snapshot: Snapshot = field(default_factory=lambda: Snapshot())
    error: str = ""
    unreachable: bool = False
    earlier_plan: dict[str, int] = field(default_factory=dict)
    earlier_machine: list[str] = field(default_factory=list)

    def dumps(self) -> str:
        names = [each.name for each in fields(self) if each.name != "settings"]
        return json.dumps({"settings": self.settings.without_secrets(), **{key: getattr(self, key) for key in names}})

    @classmethod
    def loads(cls, text: str) -> Host:
        data = json.loads(text)
        return cls(**{**data, "settings": Settings(**data["settings"])})

    @cached_property
    def files(self) -> FileCopies:
        texts = {path: file["text"] for path, file in self.snapshot["files"].items()}
        return FileCopies(texts, self.snapshot["unreadable"])

    @property
    def registered(self) -> str | None:
        """The name in the kubelet's client certificate."""
        certificate = self.snapshot.get("certificate") or {}
        if "error" in certificate:
            raise NodenameError(
                f"cannot tell its registered name from {certificate['file']}: {certificate['error']}. "
                "Restore the file, or reset the host and join it again."
            )
        return certificate.get("name")

    @property
    def joined(self) -> bool:
        """Certificates get lost, and some kubelets have none. A kubelet that still waits for its kubeconfig has not."""
        process = self.snapshot.get("process")
        running = bool(process and not process["flags"]["kubeconfig"])
        return bool(self.snapshot.get("certificate") or self.snapshot.get("has_kubeconfig")) or running

    @property
    def addresses(self) -> list[str]:
        """The inventory's count only where the host and EC2 tell none."""
        seen = [self.ec2.get("private_ipv4"), self.ec2.get("private_ipv6"), *self.snapshot.get("addresses", [])]
        return list(dict.fromkeys(filter(None, seen))) or list(self.known.get("addresses", []))

    @property
    def ec2(self) -> Ec2Names:
        """The keys of the `ec2_hostnames` fact, or none."""
        return self.snapshot.get("ec2") or self.known.get("ec2") or {}

    @property
    def ec2_error(self) -> str:
        return self.snapshot.get("ec2_error") or self.known.get("ec2_error") or ""

    def require_ec2(self) -> Ec2Names:
        """Empty only for a host that is not on EC2."""
        if self.ec2_error:
            raise NodenameError(self.ec2_error)
        return self.ec2

    @property
    def certificate_file(self) -> str:
        return (self.snapshot.get("certificate") or Certificate()).get("file", "")

    @property
    def instance_id(self) -> str | None:
        return self.ec2.get("instance_id") or self.known.get("instance_id")

    @property
    def machine_id(self) -> str:
        return str(self.snapshot.get("machine_id", ""))

    @property
    def hostname(self) -> str:
        return str(self.snapshot.get("hostname", ""))

    @property
    def apiserver_address(self) -> str:
        """The one that a control plane advertises, or "" for any other host."""
        return self.snapshot["apiserver"].rpartition(":")[0].strip("[]")

    @property
    def pending(self) -> bool:
        """Whether an init or join was started and did not finish."""
        return self.has(paths.INIT_PENDING) or self.has(paths.JOIN_PENDING)

    @property
    def fully_joined(self) -> bool:
        """Whether the host has joined, and its init or join has finished."""
        return self.joined and not self.pending

    def has(self, path: str) -> bool:
        return path in self.snapshot.get("present", ())

    def tool(self, name: str, key: str = "version") -> str:
        return str(self.snapshot["tools"].get(name, {}).get(key, ""))

    def differing(self, texts: Mapping[str, str], mode: int | None = None) -> dict[str, str]:
        """The files that are not yet as planned. A copy's text has placeholders, and its digest is of the real one."""
        differing = {}
        for path, text in texts.items():
            old = self.snapshot["files"].get(path)
            same = old and (text == old["text"] or digest(text) == old["digest"]) and mode in (None, old["mode"])
            if not same:
                differing[path] = text
        return differing
