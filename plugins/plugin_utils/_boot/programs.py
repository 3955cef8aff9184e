"""Fetch the cluster's version of the programs for an image that has another, as the role `programs` would."""

from __future__ import annotations

import base64
import urllib.request
from typing import IO, cast
from urllib.parse import unquote, urlsplit

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.paths import TOOLS
from ...module_utils._kubeadm import installation
from .._components import programs_plan
from .._model.host import Host
from . import name, settings_files


def opener(url: str, method: str, timeout: int) -> IO[bytes]:
    """The program runs without Ansible, and so without its open_url."""
    parts = urlsplit(url)
    request = urllib.request.Request(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), method=method)
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    return cast(IO[bytes], urllib.request.build_opener().open(request, timeout=timeout))


def fetch(host: Host, version: str) -> None:
    origin = programs_plan.origin(host, version, programs_plan.source(host, version))
    if host.settings.sandbox and origin["way"] != "binary":
        raise NodenameError(f"{origin['way']} cannot install into a folder. Set nodename_kube_source=binary.")
    installation.install(opener, origin, "", programs_plan.binary_folder(host), host.settings.root)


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
