"""Start, reach and stop the hosts."""

import fcntl
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.support import kubernetes
from tests.support.kubernetes import NEW, OLD, TOOLS, Unavailable

from . import commands, downloads, hostfiles, images, network
from .cgroups import Cgroups
from .machine import unavailable
from .ssh import Ssh
from .waiting import eventually

HERE = Path(__file__).resolve().parent
DEFAULT_FOLDER = kubernetes.cache_dir() / "lab"
HOSTS = ("cp1", "cp2", "w1", "w2", "w3")

# The lab's cgroups besides the hosts'. The first holds one idle process, which keeps the switch's namespace alive.
SWITCH = "lab.switch"
ON_SWITCH = "lab.services"

SWITCH_SETUP = f"""
echo 0 >/proc/sys/net/ipv4/ip_forward
ip link set lo up
ip link add br0 address 02:77:00:00:00:01 type bridge
ip address add {network.SWITCH}/24 dev br0
ip link set br0 up
echo ready
exec sleep infinity
"""


class Lab:
    """Hosts that keep their files in `folder`, which must not be on overlayfs. Those named cp* are control planes."""

    api_endpoint = f"{network.SWITCH}:{network.API_PORT}"
    imds_endpoint = f"http://{network.SWITCH}:{network.METADATA_PORT}"
    binary_url = f"http://{network.SWITCH}:{network.FILES_PORT}"
    package_url = f"{binary_url}/apt"

    def __init__(self, folder=DEFAULT_FOLDER, hosts=HOSTS, versions=(OLD, NEW)):
        self._versions = versions
        self.folder = Path(folder).resolve()
        self.hosts = tuple(hosts)
        valid = {host for host in self.hosts if re.fullmatch(r"[a-z][a-z0-9-]*", host)}
        if not 0 < len(valid) == len(self.hosts) <= network.MAX_HOSTS:
            raise ValueError(f"a lab has 1 to {network.MAX_HOSTS} distinct hosts, named like cp1 or w1: {self.hosts}")
        self._state = self.folder / "lab-state"
        self._cgroups = Cgroups(self._state)
        self._claim = None
        self.ssh = Ssh(self._state)

    @classmethod
    def attach(cls, folder=DEFAULT_FOLDER):
        """The lab that another process started in `folder`."""
        lab = cls(folder)
        if not lab.running():
            raise Unavailable(f"no lab is up in {lab.folder}")
        lab.hosts = tuple((lab._state / "names").read_text().split())
        return lab

    def __enter__(self):
        return self if self._claim else self.up()

    def __exit__(self, *_):
        self.down()

    def running(self):
        return bool(self._cgroups.pids(SWITCH))

    def up(self):
        """Boot the hosts, in place of whatever a process that has ended left in the folder."""
        reason = unavailable()
        if reason:
            raise Unavailable(reason)
        archives, files = self._build()
        self._claim_folder()
        try:
            self._clear()
            self._state.mkdir(mode=0o700)
            (self._state / "names").write_text(" ".join(self.hosts))
            self._cgroups.create([SWITCH, ON_SWITCH, *self.hosts])
            self._start_switch(files)
            self.ssh.create({host: self.address(host) for host in self.hosts}, self._on_switch())
            with ThreadPoolExecutor(len(self.hosts)) as pool:
                list(pool.map(lambda host: self._boot(host, archives, files), self.hosts))
        except BaseException:
            self.down()
            raise
        return self

    def down(self):
        """End the processes of the lab in this folder, whoever started it, and remove its files."""
        self._clear()
        if self._claim:
            self._claim.close()
            self._claim = None

    def address(self, host):
        return network.address(self._number(host))

    def instance(self, host):
        """What the metadata server tells `host`."""
        return network.instance(self._state, self._number(host))

    def kill(self, host):
        """Cut the host's power."""
        self._number(host)
        self._cgroups.destroy(host)
        self.ssh.disconnect()

    def replace(self, host):
        """Boot an empty machine, with another instance id, at the host's address."""
        self._terminate(host)
        self._boot_again(host)

    def save_image(self, host, name):
        """Switch the host off, and keep its disk for `launch`."""
        self.kill(host)
        commands.run("cp", "-a", self._state / "hosts" / host, self._state / f"image-{name}")

    def launch(self, host, image, user_data):
        """Start a new instance from an image at the host's address. Nothing is done on it, and nothing waited for."""
        self._terminate(host)
        folder, number = self._state / "hosts" / host, self._number(host)
        commands.run("cp", "-a", self._state / f"image-{image}", folder)
        # In place of a network plugin, which would give each Node its own range.
        (folder / "etc.upper" / hostfiles.CNI_CONFIG).write_text(hostfiles.cni_config(number))
        self.set_user_data(host, user_data)
        self.power_on(host)

    def set_user_data(self, host, text):
        """With it, the instance also has a role."""
        (self._state / f"user-data-{self._number(host)}").write_text(text)

    def power_on(self, host):
        """Start a host that is off, and wait for nothing."""
        self._boot_again(host, self._start)

    @contextmanager
    def reaching(self, port):
        """Yields the URL at which the hosts reach one port of this machine's loopback, and nothing else."""
        with tempfile.TemporaryDirectory(prefix="lab-relay-") as folder, ExitStack() as stack:
            listen = f"TCP-LISTEN:{network.AWS_PORT},bind={network.SWITCH},fork,reuseaddr"
            for argv in (
                ["socat", f"UNIX-LISTEN:{folder}/socket,fork", f"TCP:127.0.0.1:{port}"],
                ["sh", "-c", f"exec {self._on_switch()} socat {listen} UNIX-CONNECT:{folder}/socket"],
            ):
                stack.callback(stack.enter_context(subprocess.Popen(argv)).terminate)
            yield f"http://{network.SWITCH}:{network.AWS_PORT}"

    def reboot(self, host, domains):
        """Boot the host again with its disk, after the VPC's DHCP options have changed to `domains`."""
        (self._state / "domains").write_text(domains)
        self.run(host, f"echo {self.instance(host).local_hostname.split()[0]} >/etc/hostname")
        self.kill(host)
        self._boot_again(host)

    def connection_vars(self, host):
        """Inventory variables with which Ansible logs in to `host`, as a user who has sudo."""
        return {"ansible_host": self.address(host), **self.ssh.ansible_vars()}

    def run(self, host, command, stdin=None, check=True, timeout=300):
        """Run a bash command as root on `host`. It needs no sshd."""
        enter = [
            "nsenter",
            f"--target={self._init_pid(host)}",
            "--mount",
            "--uts",
            "--ipc",
            "--net",
            "--pid",
            "--cgroup",
        ]
        argv = [*self._cgroups.inside(host), *enter, "env", "HOME=/root", "bash", "-c", command]
        return commands.run(*argv, stdin=stdin, check=check, timeout=timeout, label=f"[{host}] {command}")

    def root(self, host):
        """The host's file system, as this machine sees it."""
        return Path(f"/proc/{self._init_pid(host)}/root")

    def kubectl(self, *args, stdin=None, check=True, timeout=300):
        """The output of kubectl, run as the cluster's administrator through the load balancer."""
        return commands.run(
            *("sh", "-c", f'exec {self._on_switch()} "$@"', "sh"),
            kubernetes.install(NEW) / "kubectl",
            f"--kubeconfig={self._admin_conf()}",
            f"--server=https://{self.api_endpoint}",
            "--tls-server-name=kubernetes",
            f"--cache-dir={self._state / 'kubectl'}",
            *args,
            stdin=stdin,
            check=check,
            timeout=timeout,
            label=shlex.join(["kubectl", *map(str, args)]),
        ).stdout

    def write_access(self, folder):
        """Settings with which the controller reaches the API: a kubeconfig, and a kubectl that runs on the switch."""
        kubeconfig, kubectl = folder / "admin.conf", folder / "kubectl"
        kubeconfig.touch(0o600)
        kubeconfig.write_text(self._admin_conf().read_text())
        program = shlex.join([str(kubernetes.install(NEW) / "kubectl"), f"--cache-dir={self._state / 'kubectl'}"])
        kubectl.write_text(f'#!/bin/sh\nexec {self._on_switch()} {program} "$@"\n')
        kubectl.chmod(0o755)
        return {"nodename_kubeconfig": str(kubeconfig), "nodename_kubectl": str(kubectl)}

    def publish(self, path):
        """Serve a file on the mirror, and return its URL."""
        shutil.copy(path, self._state / "mirror")
        return f"{self.binary_url}/{path.name}"

    def preinstall(self, host, version, tools=TOOLS):
        """Put the packages' files on `host`, without telling dpkg. An existing /etc/default/kubelet stays."""
        debs = " ".join(f"/opt/lab/downloads/{downloads.deb_path(version, tool)}" for tool in tools)
        self.run(
            host,
            f"""set -eo pipefail
            keep=; [[ ! -e /etc/default/kubelet ]] || keep=--exclude=./etc
            for deb in {debs}; do dpkg-deb --fsys-tarfile $deb | tar -x -C / --no-overwrite-dir $keep; done
            systemctl daemon-reload""",
        )

    def _number(self, host):
        if host not in self.hosts:
            raise ValueError(f"{host} is not one of the lab's hosts: {', '.join(self.hosts)}")
        return self.hosts.index(host) + 1

    def _claim_folder(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        claim = (self.folder / "lab.lock").open("w")
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            claim.close()
            raise RuntimeError(f"a running process has its lab in {self.folder}") from None
        self._claim = claim

    def _clear(self):
        self._cgroups.destroy()
        self.ssh.close()
        commands.run("rm", "-rf", "--one-file-system", self._state)

    def _on_switch(self):
        """Shell text that runs the command after it on the switch, and fails if the switch is gone."""
        inside = shlex.join(self._cgroups.inside(ON_SWITCH))
        return f'{inside} nsenter --net="/proc/$(cat {shlex.quote(str(self._cgroups.procs_file(SWITCH)))})/ns/net"'

    def _start_switch(self, files):
        log = self._state / "switch.log"
        commands.start(*self._cgroups.inside(SWITCH), "unshare", "--net", "sh", "-ec", SWITCH_SETUP, log=log)
        _await_ready(log)
        mirror = self._state / "mirror"
        mirror.mkdir()
        for entry in files.iterdir():
            (mirror / entry.name).symlink_to(entry)
        log = self._state / "services.log"
        services = (sys.executable, "-m", f"{__package__}.services", mirror, self._state, *self.hosts)
        commands.start("sh", "-c", f'exec {self._on_switch()} "$@"', "sh", *services, log=log, cwd=HERE.parents[2])
        _await_ready(log)

    def _build(self):
        releases = {version: kubernetes.install(version, whole=True) for version in self._versions}
        return images.build(releases), downloads.build(releases)

    def _terminate(self, host):
        self.kill(host)
        number = self._number(host)
        (self._state / f"replaced-{number}-{network.generation(self._state, number)}").touch()
        commands.run("rm", "-rf", "--one-file-system", self._state / "hosts" / host)

    def _start(self, host, archives, files):
        folder, number = self._state / "hosts" / host, self._number(host)
        (switch,) = self._cgroups.pids(SWITCH)
        commands.start(
            *self._cgroups.inside(host),
            *("unshare", "--mount", "--uts", "--ipc", "--net", "--cgroup", "--pid", "--kill-child"),
            *("bash", HERE / "boot.sh", folder, number, switch, archives, files),
            log=folder / "boot.log",
        )

    def _boot(self, host, archives, files):
        folder, sandbox_image = self._state / "hosts" / host / "files", (archives / "sandbox").read_text()
        hostfiles.write(folder, host, self._number(host), self.ssh, sandbox_image)
        self._start(host, archives, files)
        booted = "systemctl is-active ssh && systemctl is-active containerd"
        eventually(lambda: self.run(host, booted), 90)
        for name in ("node", "control-plane") if network.is_control_plane(host) else ("node",):
            self.run(host, f"ctr --namespace k8s.io images import /opt/lab/images/{name}.tar")

    def _boot_again(self, host, boot=None):
        commands.run("sh", "-c", f"{self._on_switch()} ip link delete port{self._number(host)}", check=False)
        self._cgroups.create([host])
        (boot or self._boot)(host, *self._build())
        # The switch still has the old hardware address.
        commands.run("sh", "-c", f"{self._on_switch()} ip neighbour flush all")

    def _init_pid(self, host):
        """The id of the host's systemd. Only once that runs does the host have its own root."""
        self._number(host)
        for pid in self._cgroups.pids(f"{host}/init.scope"):
            with suppress(OSError):
                if re.search(r"^NSpid:.*\d\t1$", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE):
                    return pid
        log = self._state / "hosts" / host / "boot.log"
        raise AssertionError(f"{host} is not running\n{log.read_text() if log.exists() else ''}")

    def _admin_conf(self):
        for host in filter(network.is_control_plane, self.hosts):
            with suppress(AssertionError, OSError):
                path = self.root(host) / "etc/kubernetes/admin.conf"
                if path.stat().st_size:
                    return path
        raise AssertionError("no control plane has /etc/kubernetes/admin.conf")


def _await_ready(log):
    def ready():
        assert "ready" in log.read_text().splitlines(), f"{log.name}:\n{log.read_text()}"

    eventually(ready, 30, interval=0.1)
