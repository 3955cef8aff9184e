"""What the lab needs from the machine it runs on."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[1] / "packages.txt"


def unavailable():
    """Why this machine cannot run the lab, or None if it can."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "the lab needs Linux on x86-64"
    if os.geteuid() != 0:
        return "the lab needs root"
    if not all(os.access(f"/sys/fs/cgroup/{name}/tasks", os.W_OK) for name in ("memory", "pids", "systemd")):
        return "the lab needs writable cgroup v1 hierarchies"
    if not shutil.which("dpkg-query"):
        return "the lab builds its hosts from Debian packages, and this machine has no dpkg"
    missing = _missing_packages()
    if missing:
        return f"the lab needs more Debian packages: apt-get install {' '.join(missing)}"
    probe = _run("unshare", "--mount", "--net", "--cgroup", "--pid", "--fork", "true")
    if probe.returncode:
        return f"the lab cannot create namespaces: {probe.stderr.strip()}"
    return None


def _missing_packages():
    wanted = PACKAGES.read_text().split()
    states = _run("dpkg-query", "--show", "--showformat", "${Package} ${db:Status-Status}\n", *wanted)
    return [name for name in wanted if f"{name} installed" not in states.stdout.splitlines()]


def _run(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=False)
