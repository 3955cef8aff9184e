"""What /proc tells of a host: its running kubelet and its addresses."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
import socket
import time
from typing import TypedDict

from .._core import command_line
from .disk import Disk

_FLAGS = ("hostname-override", "provider-id", "cloud-provider", "cluster-dns", "config", "kubeconfig", "cert-dir")


class Process(TypedDict):
    """`flags` has every value of each flag that matters here. `unit` is empty outside systemd."""

    pid: int
    flags: dict[str, list[str]]
    unit: str


def _read(path: str) -> str:
    """Processes come and go."""
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""


def _is_hosts_kubelet(folder: str) -> bool:
    """A kubelet in a container, as under kind, has a second process id and a parent other than init."""
    found = re.match(r"\d+ \(kubelet\) [^Z] (\d+) ", _read(f"{folder}/stat"))
    return bool(found and (found[1] == "1" or re.search(r"^NSpid:\s+\d+$", _read(f"{folder}/status"), re.MULTILINE)))


def kubelet_process(disk: Disk) -> Process | None:
    proc = disk.locate("/proc")
    for pid in filter(str.isdigit, os.listdir(proc) if os.path.isdir(proc) else []):
        if _is_hosts_kubelet(f"{proc}/{pid}") and (command := _read(f"{proc}/{pid}/cmdline")):
            flags = command_line.parse(command.rstrip("\0").split("\0"))
            unit = re.search(r"/([^/\n]+)\.service$", _read(f"{proc}/{pid}/cgroup"), re.MULTILINE)
            given = {name: [flag.value for flag in flags if flag.name == name] for name in _FLAGS}
            return {"pid": int(pid), "flags": given, "unit": unit[1] if unit else ""}
    return None


def running_units(disk: Disk, program: str) -> set[str]:
    """The units whose main process is this program. It may have added its role to its name, as in NAME-server."""
    proc, units = disk.locate("/proc"), set()
    for pid in filter(str.isdigit, os.listdir(proc) if os.path.isdir(proc) else []):
        if re.match(rf"\d+ \({re.escape(program)}\b[^)]*\) [^Z] 1 ", _read(f"{proc}/{pid}/stat")):
            units.update(re.findall(r"/([^/\n]+)\.service(?:/|$)", _read(f"{proc}/{pid}/cgroup"), re.MULTILINE))
    return units


def in_static_pod(disk: Disk, program: str) -> list[tuple[int, float, list[str]]]:
    """The id, start and arguments of each process that is this program, in a static pod's container of that name.

    Only the kubelet's own pods have a uid without dashes.
    """
    proc, found = disk.locate("/proc"), []
    for pid in filter(str.isdigit, os.listdir(proc)):
        stat = re.match(rf"\d+ \({re.escape(program[:15])}\) [^Z] (.*)", _read(f"{proc}/{pid}/stat"))
        if stat and re.search(rf"/[0-9a-f]{{32}}/containers/{re.escape(program)}/", _read(f"{proc}/{pid}/mountinfo")):
            age = time.clock_gettime(time.CLOCK_BOOTTIME) - int(stat[1].split()[18]) / os.sysconf("SC_CLK_TCK")
            found.append((int(pid), time.time() - age, _read(f"{proc}/{pid}/cmdline").split("\0")[1:-1]))
    return found


def default_address(disk: Disk) -> str:
    """The IPv4 address that faces the default gateway. Connecting a datagram socket sends nothing."""
    route = re.search(r"^\S+\t00000000\t([0-9A-F]{8})\t", _read(disk.locate("/proc/net/route")), re.MULTILINE)
    if not route or disk.root:
        return ""
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((socket.inet_ntoa(bytes.fromhex(route[1])[::-1]), 1))
        return str(probe.getsockname()[0])
    return ""


def addresses(disk: Disk) -> list[str]:
    """The addresses on all interfaces, since a kubelet may have been given any of them."""
    ipv4 = re.findall(r"([\d.]+)\n\s+/32 host LOCAL", _read(disk.locate("/proc/net/fib_trie")))
    ipv6 = re.findall(r"^([0-9a-f]{32}) ", _read(disk.locate("/proc/net/if_inet6")), re.MULTILINE)
    found = [*map(ipaddress.ip_address, ipv4), *(ipaddress.IPv6Address(int(each, 16)) for each in ipv6)]
    return list(dict.fromkeys(str(each) for each in found if not (each.is_loopback or each.is_link_local)))
