"""Build nodename-boot and its unit from the collection's own modules."""

from __future__ import annotations

import functools
import io
import re
import zipfile
from pathlib import Path
from typing import Iterator

from ...module_utils._core import paths
from ...module_utils._host.image import ANY_PYTHON
from .._installers.registry import STOCK_UNITS

_PLUGINS = Path(__file__).resolve().parents[2]
_PACKAGE = "nodename_kube"
_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_MAIN = f"""import sys

if sys.version_info < (3, 8):
    sys.exit("nodename-boot: this is Python %d.%d, and it needs 3.8 or later." % sys.version_info[:2])
try:
    import yaml
except ImportError:
    sys.exit("nodename-boot: %s has no PyYAML. Install python3-yaml or python3-pyyaml." % sys.executable)

from {_PACKAGE}.module_utils._core.startup import speed_up

speed_up()

from {_PACKAGE}.plugin_utils._boot.main import start

start()
"""

# The unit counts as started once `name` has run, so the kubelet waits for that and not for the join, which starts it.
UNIT = f"""# Written by nodename.kube.
[Unit]
Description=Name this Kubernetes node, and join its cluster
Wants=network-online.target
After=network-online.target cloud-init.service cloud-config.target containerd.service crio.service
Before={" ".join(f"{unit}.service" for unit in STOCK_UNITS)}
StartLimitIntervalSec=0

[Service]
ExecStartPre=-{paths.BOOT_PROGRAM} name
ExecStart={paths.BOOT_PROGRAM} join --unattended
RemainAfterExit=yes
Restart=on-failure
RestartSec=10
SyslogIdentifier=nodename-boot
StandardOutput=journal
StandardError=journal+console

[Install]
WantedBy=multi-user.target
"""


def _imported(path: Path) -> Iterator[Path]:
    for dots, module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        base = path.parents[len(dots) - 1].joinpath(*module.split("."))
        candidates = (base.with_suffix(".py"), *(base / f"{name}.py" for name in re.findall(r"\w+", names)))
        yield from filter(Path.is_file, candidates)


def sources() -> list[Path]:
    """Every module that the program may import."""
    found, waiting = set(), [_PLUGINS / "plugin_utils/_boot/main.py", _PLUGINS / "module_utils/_core/startup.py"]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting += _imported(path)
    return sorted(found)


@functools.lru_cache(maxsize=None)
def program(interpreter: str = ANY_PYTHON) -> bytes:
    """The same sources give the same bytes: no dates, and no compression, whose output varies with zlib."""
    entries = {"__main__.py": _MAIN.encode()}
    for path in sources():
        inside = Path(_PACKAGE, path.relative_to(_PLUGINS))
        entries.update({f"{folder}/__init__.py": b"" for folder in list(inside.parents)[:-1]})
        entries[str(inside)] = path.read_bytes()
    buffer = io.BytesIO()
    buffer.write(f"#!{interpreter}\n".encode())
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(entries.items()):
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()
