"""The installers, and which of them set up a host."""

from __future__ import annotations

import contextlib
import weakref
from typing import Collection, Mapping, Sequence

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.files import FileCopies
from ...module_utils._host.kubelet_unit import USUAL, calls_kubelet, kubelet_service
from ...module_utils._host.snapshot_types import Probe, StockUnit
from ...module_utils._systemd.units import Service, load_service
from .._model.host import Host
from .._model.inventory import Variables, grouping_of
from .._model.settings import Settings
from .base import Installer, Supervisor
from .eks import BootstrapScript, Nodeadm
from .k3s import K3s
from .kubeadm import SIGNING_KEYS, KubeadmInstaller
from .kubespray import Kubespray
from .layout import Layout
from .membership import Membership
from .other import Other
from .rke2 import Rke2

_DEFAULT, _OTHER = KubeadmInstaller(), Other()
# The first that recognises a host has it.
INSTALLERS: tuple[Installer, ...] = (
    Nodeadm(),
    BootstrapScript(),
    _DEFAULT,
    Kubespray(),
    K3s(),
    Rke2(),
    _OTHER,
)
ADMIN_KUBECONFIGS = [path for installer in INSTALLERS for path in installer.admin_kubeconfigs]
_SUPERVISORS = [each for each in INSTALLERS if isinstance(each, Supervisor)]
# The units that start a kubelet, as the installers name them.
STOCK_UNITS = [USUAL, *(each.name + role for each in _SUPERVISORS for role in ("", "-server", "-agent"))]
_layouts: weakref.WeakKeyDictionary[Host, Layout] = weakref.WeakKeyDictionary()


def _named(wanted: str) -> list[Installer]:
    """The installers that `nodename_layout` allows."""
    selectable = [installer for installer in INSTALLERS if installer.selectable]
    found = [installer for installer in selectable if wanted in ("auto", installer.name)]
    if not found:
        names = ", ".join(["auto", *sorted({installer.name for installer in selectable})])
        raise NodenameError(f"nodename_layout is {shown(wanted)}, but must be one of: {names}.")
    return found


def probe(settings: Settings, dates: bool = False) -> Probe:
    """What a host has to read, so that `find_layout` works on the copies. With `dates`, its certificates' too."""
    wanted, auto = _named(settings.layout), settings.layout == "auto"
    stock_units = [
        StockUnit(text=each.stock_unit, sign=each.sign if auto else "") for each in wanted if each.stock_unit
    ]
    files = [settings.kube_proxy_config, *(each.sign for each in INSTALLERS)]
    certificates = [path for each in INSTALLERS for path in each.certificates]
    return Probe(
        stock_units=stock_units,
        files=list(filter(None, files)),
        landmarks=[*ADMIN_KUBECONFIGS, *(SIGNING_KEYS if dates else [])],
        certificates=certificates,
        dated=[pattern for each in INSTALLERS for pattern in each.dated] if dates else [],
        supervisors=[each.name for each in _SUPERVISORS],
    )


def _without_unit(files: FileCopies, wanted: str, expected: str) -> Layout:
    allowed = _named(wanted)
    signed = (each for each in allowed if each.left_its_sign(files))
    usual = [each for name in (expected, _DEFAULT.name) for each in allowed if each.name == name]
    installer = next(signed, usual[0] if usual else allowed[-1])
    base = installer.unit_for(files)
    return Layout(installer, load_service(USUAL, files, base), files, installed=False, base=base)


def _require_wanted(found: Installer, wanted: str, starter: str) -> None:
    if found not in _named(wanted):
        raise NodenameError(
            f"nodename_layout is {shown(wanted)}, but {starter} starts the kubelet the {found.name} way. "
            f"Set it to auto or {found.name}."
        )


def find_layout(
    files: FileCopies, wanted: str = "auto", present: Collection[str] = (), unit: str = USUAL, expected: str = ""
) -> Layout:
    """`present` are the landmarks that the host has. `unit` starts its kubelet, and is empty if none does.

    `expected` is the layout that the inventory suggests, for a host that shows none.
    """
    service = kubelet_service(unit, files) if unit else Service([], "", {}, [])
    if unit != USUAL:
        return Layout(_OTHER, service, files)
    if not service.command:
        own = next((each for each in INSTALLERS if set(each.certificates).intersection(present)), None)
        return Layout(own, service, files) if own else _without_unit(files, wanted, expected)
    found = next((installer for installer in INSTALLERS if installer.starts(service)), None)
    if found is None and wanted == "auto":
        if calls_kubelet(service.command):
            return Layout(_OTHER, service, files)
        raise NodenameError(
            f"unknown kubelet layout: {service.command_file} runs {shown(' '.join(service.command))} with the "
            f"environment files {service.environment_files}, which is not how kubeadm, kubespray or EKS start it. "
            "Install kubeadm's drop-in, or set nodename_layout to the one that this unit follows."
        )
    if found:
        _require_wanted(found, wanted, service.command_file)
    return Layout(found or _named(wanted)[0], service, files)


def _found_on(host: Host) -> Layout:
    snapshot, wanted = host.snapshot, host.settings.layout
    if supervisor := snapshot["supervisor"]:
        (installer,) = _named(supervisor["program"])
        _require_wanted(installer, wanted, f"{supervisor['unit']}.service")
        return Layout(installer, Service([], "", {}, []), host.files)
    expected = "" if host.joined else host.known.get("layout", "")
    return find_layout(host.files, wanted, snapshot["present"], snapshot["unit"], expected)


def layout_of(host: Host) -> Layout:
    if host not in _layouts:
        layout = _found_on(host)
        _layouts[host] = layout._replace(service=layout.installer.kubelet(host, layout.service))
    return _layouts[host]


def membership_of(host: Host) -> Membership:
    return layout_of(host).installer.membership


def known_layout(host: Host) -> Layout:
    """For those who only read. An unknown layout matters to those who write to it, and they report it."""
    with contextlib.suppress(NodenameError):
        return layout_of(host)
    with contextlib.suppress(NodenameError):
        return Layout(Installer(), load_service(USUAL, host.files), host.files)
    return Layout(Installer(), Service([], "", {}, []), host.files)


def is_name_only(provider_id: str) -> bool:
    """Whether a providerID only repeats the Node's name, so that the Node may well be an EC2 instance."""
    return any(provider_id.startswith(each.provider_prefix) for each in _SUPERVISORS)


def is_flag_file(path: str) -> bool:
    """Whether any installer expects flags in this environment file."""
    return any(installer.reads_flags_from(path) for installer in INSTALLERS)


def features_ignoring_the_name(variables: Variables, groups: Mapping[str, Sequence[str]]) -> list[str]:
    return [text for installer in INSTALLERS for text in installer.features_ignoring_the_name(variables, groups)]


def needs_inventory_name(host: Host, groups: Mapping[str, Sequence[str]]) -> list[str]:
    """The warnings of the host's installer. Until it has joined, also of those that the groups are made for."""
    own = known_layout(host).installer if host.snapshot else Installer()
    settled = host.joined or own.supervises or grouping_of(groups)
    others = [] if settled else [each for each in INSTALLERS if each.may_use(groups)]
    return [text for each in dict.fromkeys([own, *others]) for text in each.needs_inventory_name(host)]
