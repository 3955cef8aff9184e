"""`nodename-boot name`: what `configure` decides and writes, for the host that it runs on."""

from __future__ import annotations

import contextlib
from typing import NamedTuple, Sequence

from ...module_utils._aws.imds import read_instance
from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.text import sentences
from ...module_utils._host import lock, snapshot, writer
from ...module_utils._host.disk import Disk
from .._components import fleet_plan, kube_proxy_plan, kubeadm_plan, kubelet_plan
from .._components.kubeadm_config import HEADER
from .._installers.registry import probe
from .._model.cluster import Cluster
from .._model.decision import Decision
from .._model.host import Host
from .._model.settings import Settings
from .._naming.fleet import Fleet, decide_names
from . import copies, hold, settings_files
from .log import complain, say
from .settings_files import BootSettings


class Named(NamedTuple):
    """`decision` is None for a joined host that was left as it is."""

    host: Host
    decision: Decision | None


def look(given: BootSettings, tools: Sequence[str] = (), metadata: bool = True) -> Host:
    settings = given.settings
    found = snapshot.take(settings.root, probe(settings), tools, settings.bin_dir)
    host = Host(found["hostname"], settings, paths.APISERVER_MANIFEST in found["present"], given.pins, snapshot=found)
    if metadata and settings.ec2:
        try:
            found["ec2"], found["account"] = read_instance(settings.imds_endpoint)
        except NodenameError as error:
            found["ec2_error"] = str(error)
            host.known["instance_id"] = copies.firmware_instance_id(Disk(settings.root))
    return host


def write(host: Host, texts: dict[str, str]) -> None:
    old, disk = host.snapshot["files"], Disk(host.settings.root)
    files = [
        writer.PlannedFile(path=path, digest=old[path]["digest"] if path in old else None, mode=None) for path in texts
    ]
    modes = {path: kubeadm_plan.MODE for path, text in texts.items() if text.startswith(HEADER)}
    disk.write(writer.prepare(disk, files, texts)[0], modes)
    if any("/systemd/" in path for path in texts):
        hold.systemctl(disk, "daemon-reload")


def _decide(host: Host, components: Sequence[str]) -> Decision:
    if not (host.joined or host.pins) and host.settings.strategy == "inventory":
        raise NodenameError(
            "the strategy inventory gives no name at boot, where there is no inventory. "
            f"Choose another nodename_strategy, or pin kube_node_name in {paths.BOOT_DROP_INS}."
        )
    fleet = Fleet({host.name: host}, Cluster(), [])
    decide_names(fleet, {})
    fleet_plan.check_hosts(fleet, components)
    fleet.stop_on_problems()
    for note in sentences(fleet.notes):
        complain(note)
    return fleet.decisions[host.name]


def configure(host: Host) -> Decision:
    """An image without kubeadm gets that program's file once the join has fetched it."""
    later = host.settings.join_parameter and not (host.settings.version or host.tool("kubeadm"))
    decision = _decide(host, ("kubelet", "kube_proxy", *(() if later else ("kubeadm",))))
    texts = {
        **kubelet_plan.plan(host, decision)[0],
        **({} if later else kubeadm_plan.plan(host, decision).texts),
        **kube_proxy_plan.plan(host, decision.name),
    }
    write(host, texts)
    written = f"Wrote {', '.join(texts)}." if texts else "Its files are as they should be."
    say(f"The node name is {decision.name} ({decision.source}). {written}")
    if texts and host.joined and host.snapshot["process"]:
        say(f"They take effect when {host.snapshot['unit']} next starts.")
    return decision


def _name(given: BootSettings, tools: Sequence[str], disk: Disk) -> Named:
    for note in given.notes:
        complain(note)
    host = look(given, tools or (() if given.settings.version else ("kubeadm",)))
    if problem := copies.problem(host, disk):
        hold.place(disk, hold.LASTING, [host.snapshot["unit"]] if host.snapshot["unit"] else [])
        raise NodenameError(problem)
    if host.joined and host.ec2_error:
        if any(path.startswith(hold.LASTING) for path in hold.held(disk)):
            raise NodenameError(f"this host was found to be a copy, and stays held back. {host.ec2_error}")
        complain(f"this host has joined, and starts with its files as they are. {host.ec2_error}")
        hold.lift(disk)
        return Named(host, None)
    if host.joined:  # whatever else is wrong, it is itself
        hold.lift(disk)
    decision = configure(host)
    copies.remember(host, disk)
    hold.lift(disk)
    return Named(host, decision)


def _hold_unnamed(disk: Disk, root: str) -> None:
    """It would register under the OS hostname. The settings may be what failed, so none is used."""
    with contextlib.suppress(NodenameError):
        settings = Settings({"nodename_root": root})
        host = Host("", settings, snapshot=snapshot.take(root, probe(settings), (), ""))
        if not host.joined and not host.has(paths.RENAME_RECORD):
            hold.place_on_all(disk, host.snapshot["unit"])


def require_free(disk: Disk) -> None:
    holder = lock.read_holder(disk)
    if holder and holder["seconds_left"] > 0:
        raise NodenameError(
            f"the {holder['work']} of {holder['user']} on {holder['controller']} holds this host's lock."
        )


def name_host(root: str, tools: Sequence[str] = ()) -> Named:
    disk = Disk(root)
    require_free(disk)
    try:
        return _name(settings_files.read(root), tools, disk)
    except NodenameError:
        _hold_unnamed(disk, root)
        raise
