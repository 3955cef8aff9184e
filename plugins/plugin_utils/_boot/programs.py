"""Fetch the cluster's version of the programs for an image that has another, as the role `programs` would."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import http.client
import os
import re
import urllib.request
from typing import Iterator
from urllib.parse import unquote, urlsplit

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.programs import run
from ...module_utils._host.disk import Disk, cannot_write
from ...module_utils._host.writer import current_text
from .._components import programs_plan
from .._components.programs_plan import TOOLS
from .._model.host import Host
from . import name, settings_files

_DOWNLOAD_TIMEOUT = 60
_PACKAGES_TIMEOUT = 900
_CHUNK_BYTES = 1024 * 1024
_MAX_TEXT_BYTES = 64 * 1024
# The same files as the role's, so that either can follow the other.
APT_KEY = "/etc/apt/keyrings/nodename-kubernetes.asc"
APT_LIST = "/etc/apt/sources.list.d/kubernetes.list"
_DNF_REPOSITORY = "/etc/yum.repos.d/kubernetes.repo"
_APT_SOURCES = ("/etc/apt/sources.list", "/etc/apt/sources.list.d/*.list", "/etc/apt/sources.list.d/*.sources")


def _chunks(url: str) -> Iterator[bytes]:
    parts = urlsplit(url)
    request = urllib.request.Request(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    try:
        # The program runs without Ansible, and so without its open_url.
        with urllib.request.build_opener().open(request, timeout=_DOWNLOAD_TIMEOUT) as answer:
            yield from iter(lambda: bytes(answer.read(_CHUNK_BYTES)), b"")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NodenameError(f"cannot fetch {request.full_url}: {error}.") from None


def _text(url: str) -> str:
    return next(_chunks(url), b"")[:_MAX_TEXT_BYTES].decode("utf-8", "replace")


def _download(url: str, target: str) -> None:
    wanted, found = "".join(_text(f"{url}.sha256").lower().split()[:1]), hashlib.sha256()
    with open(target, "wb") as file:
        for chunk in _chunks(url):
            found.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
    if found.hexdigest() != wanted:
        raise NodenameError(f"{url} does not have the checksum in its .sha256 file. Check nodename_binary_url.")
    os.chmod(target, 0o755)


def _binary(disk: Disk, plan: dict[str, str]) -> None:
    """None takes its place before all have arrived."""
    folder = disk.locate(plan["bin_dir"])
    staged = {tool: f"{folder}/.{tool}.nodename" for tool in TOOLS}
    try:
        os.makedirs(folder, exist_ok=True)
        for tool, path in staged.items():
            _download(f"{plan['downloads']}/{tool}", path)
        for tool, path in staged.items():
            os.replace(path, f"{folder}/{tool}")
    except OSError as error:
        raise cannot_write(plan["bin_dir"], error) from None
    finally:
        for path in staged.values():
            with contextlib.suppress(OSError):
                os.unlink(path)


def apt_list(text: str, repository: str) -> str:
    """The entry of another minor version gives way, and every other line stays."""
    others = [line for line in text.splitlines() if not re.match(r"deb .*/v1\.\d+/deb/? /", line)]
    return "\n".join([*others, f"deb [signed-by={APT_KEY}] {repository}/deb/ /", ""])


def _apt(disk: Disk, plan: dict[str, str]) -> None:
    repository = plan["repository"]
    sources = [current_text(disk, path) or "" for pattern in _APT_SOURCES for path in disk.glob(pattern)]
    entries = [line.partition("#")[0] for text in sources for line in text.splitlines()]
    listed = any(f"{repository}/deb" in entry for entry in entries)
    if not listed or any(APT_KEY in entry for entry in entries):
        disk.write({APT_KEY: _text(f"{repository}/deb/Release.key")})
    if not listed:
        disk.write({APT_LIST: apt_list(current_text(disk, APT_LIST) or "", repository)})
    quiet = {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C"}
    install = ["apt-get", "install", "--yes", "--allow-change-held-packages", "--allow-downgrades"]
    install += ["--option=Dpkg::Options::=--force-confold", "--option=DPkg::Lock::Timeout=120"]
    # A reboot may have cut an earlier attempt short, and another repository's failure is not ours.
    run(["dpkg", "--force-confold", "--configure", "--pending"], _PACKAGES_TIMEOUT, check=False, environment=quiet)
    run(["apt-get", "update"], _PACKAGES_TIMEOUT, check=False, environment=quiet)
    run([*install, *(f"{tool}={plan['version']}-*" for tool in TOOLS)], _PACKAGES_TIMEOUT, environment=quiet)
    run(["apt-mark", "hold", *TOOLS])


def _dnf(disk: Disk, plan: dict[str, str]) -> None:
    base = f"{plan['repository']}/rpm/"
    lines = ["[kubernetes]", f"baseurl = {base}", f"exclude = {' '.join(sorted(TOOLS))}", "gpgcheck = 1"]
    disk.write(
        {_DNF_REPOSITORY: "\n".join([*lines, f"gpgkey = {base}repodata/repomd.xml.key", "name = Kubernetes", ""])}
    )
    packages = [f"{tool}-{plan['version']}" for tool in TOOLS]
    run(["dnf", "install", "--assumeyes", "--refresh", "--disableexcludes=kubernetes", *packages], _PACKAGES_TIMEOUT)


def fetch(host: Host, version: str) -> None:
    planned = programs_plan.plan(host, version, programs_plan.source(host, version))
    plan = {key: str(value) for key, value in planned.items()}
    if host.settings.sandbox and plan["way"] != "binary":
        raise NodenameError(f"{plan['way']} cannot install into a folder. Set nodename_kube_source=binary.")
    {"binary": _binary, "apt": _apt, "dnf": _dnf}[plan["way"]](Disk(host.settings.root), plan)


def fetch_for_image(root: str) -> None:
    given = settings_files.read(root)
    host, version = name.look(given, TOOLS, metadata=False), given.settings.version
    if host.joined or not version:
        raise NodenameError(
            "fetch needs kube_version, and a host that has not joined. Use nodename.kube.upgrade on others."
        )
    if programs_plan.lacking(host, version):
        fetch(host, version)
        host = name.look(given, TOOLS, metadata=False)
    if lacking := programs_plan.lacking(host, version):
        raise NodenameError(f"after installing {version}, {lacking}. Remove the copies that hide the new programs.")
    name.write(host, programs_plan.units(host))
