"""A test host's folder, and the wrapper through which Ansible enters it."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.kubernetes import TOOLS, require
from tests.support.metadata import DOCUMENT, Instance

INSIDE = Path(__file__).parent / "inside"
# Modules need only the standard library, so the virtual environment stays outside.
PYTHON = Path(sys.executable).resolve()
PREFIX = Path(sys.base_prefix).resolve()
# The host sees this folder as /usr/local/bin.
BIN = "/opt/test/bin"
_SYSTEM_FOLDERS = ("usr", "bin", "sbin", "lib", "lib64")
_OWN_FOLDERS = ("dev", "etc", "proc", "root", "run/systemd/system", "tmp", "var/tmp", "opt/test/empty")


def stand_in(program, version=""):
    """The text of a stand-in program."""
    return (
        "#!/opt/test/python/python -IS\n"
        "import sys\n"
        "sys.path.append('/opt/test/python')\n"
        "from stand_in import main\n"
        f"main({program!r}, {version!r})\n"
    )


class TypedInstance(Instance):
    def item(self, path):
        text = super().item(path)
        return json.dumps({**json.loads(text), "instanceType": "m7i.large"}) if path == DOCUMENT else text


class Host:
    """Host number n is 10.0.0.n in eu-west-1. `vars` are its inventory variables."""

    def __init__(self, folder, name, number, control_plane, variables):
        self.name, self.control_plane, self.vars = name, control_plane, variables
        self.root, self.interpreter = folder / "root", folder / "python"
        self.address, self.hostname = f"10.0.0.{number}", f"ip-10-0-0-{number}"
        self.ec2_name = f"{self.hostname}.eu-west-1.compute.internal"
        self.instance = TypedInstance(self.ec2_name, f"i-{number:017x}", self.address)
        self.provider_id = f"aws:///eu-west-1a/{self.instance.instance_id}"
        self.machine_id = f"{number:032x}"

    def take_address_of(self, other):
        self.address, self.hostname, self.ec2_name = other.address, other.hostname, other.ec2_name
        self.instance = TypedInstance(self.ec2_name, self.instance.instance_id, self.address)

    def path(self, path):
        """Where a path of the host is, seen from outside."""
        return self.root / str(path).replace("/usr/local/bin", BIN).lstrip("/")

    def has(self, path):
        return self.path(path).exists()

    def read(self, path):
        return self.path(path).read_text()

    def write(self, path, text, mode=0o644):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_text(text)
        self.path(path).chmod(mode)

    def remove(self, path):
        if self.path(path).is_dir():
            shutil.rmtree(self.path(path))
        else:
            self.path(path).unlink(missing_ok=True)

    def install_programs(self, version):
        for program in TOOLS:
            self.write(f"{BIN}/{program}", stand_in(program, version), 0o755)

    def version(self, program):
        return self.read(f"{BIN}/{program}").split("'")[-2]

    def unfinished(self):
        """What the collection has left for a later run to pick up."""
        return sorted(path.name for path in self.path("/var/lib/nodename").glob("*") if path.suffix != ".log")

    def use_real_time(self):
        """Let sleeps on this host take as long as they say."""
        self.write("/opt/test/real-time", "")

    def python(self, code):
        """Run Python on the host, as a module would be."""
        return subprocess.run([self.interpreter, "-c", code], capture_output=True, text=True, check=False)

    def processes(self):
        """The command line of each process that runs on the host, by its id."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "root").samefile(self.root):
                    found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ").strip()
        return found

    def kill_processes(self):
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def create(self, kubectl, port):
        """Lay out a machine with a container runtime and no Kubernetes. Its stand-ins call `port`."""
        for folder in (*_OWN_FOLDERS, *([] if PREFIX.parts[1] == "usr" else [PREFIX])):
            self.path(folder).mkdir(parents=True, exist_ok=True)
        for name in _SYSTEM_FOLDERS:
            if os.path.islink(f"/{name}"):
                self.path(name).symlink_to(os.readlink(f"/{name}"))
            else:
                self.path(name).mkdir(exist_ok=True)
        files = {
            **dict.fromkeys(["/dev/null", "/dev/urandom", "/opt/test/kubectl", "/run/containerd/containerd.sock"], ""),
            "/etc/hostname": f"{self.hostname}\n",
            "/etc/hosts": "127.0.0.1 localhost\n",
            "/etc/nsswitch.conf": "hosts: files\n",
            "/etc/machine-id": f"{self.machine_id}\n",
            "/etc/os-release": "ID=debian\n",
            "/etc/passwd": "root:x:0:0::/root:/bin/sh\n",
            "/etc/group": "root:x:0:\n",
            "/opt/test/address": f"{self.name} {port}\n",
            **{f"/opt/test/python/{file.name}": file.read_text() for file in INSIDE.glob("*.py")},
        }
        for path, text in files.items():
            self.write(path, text)
        for program in ("systemctl", "journalctl"):
            self.write(f"{BIN}/{program}", stand_in(program), 0o755)
        if Path("/usr/local/bin") == PYTHON.parent:
            shutil.copy(PYTHON, self.path(BIN))
        self.path("/opt/test/python/python").symlink_to(PYTHON)
        self._write_interpreter(kubectl)

    def _write_interpreter(self, kubectl):
        for program in ("setsid", "unshare"):
            require(shutil.which(program), f"{program} is not on PATH")
        enter = ["/bin/sh", INSIDE / "enter.sh", self.root, PREFIX, kubectl, PYTHON]
        command = shlex.join(["unshare", "--user", "--map-root-user", "--mount", *map(str, enter)])
        # As over SSH, the controller's signals do not reach the host.
        self.interpreter.write_text(f'#!/bin/sh\nexec setsid --wait {command} "$@"\n')
        self.interpreter.chmod(0o755)
        tried = self.python("")
        require(tried.returncode == 0, f"cannot enter a folder in user and mount namespaces: {tried.stderr.strip()}")
