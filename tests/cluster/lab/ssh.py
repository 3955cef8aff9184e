"""SSH from this machine to the hosts: keys, a client configuration, and Ansible's variables."""

import shlex
import shutil
import tempfile

from . import commands

USER = "ubuntu"


class Ssh:
    def __init__(self, state):
        self._folder = state / "ssh"
        self.config = self._folder / "config"
        self.user_key = self._folder / "user_key"
        self.host_key = self._folder / "host_key"
        # A link to a private temporary folder, since a socket's path may be little more than 100 bytes long.
        self._sockets = self._folder / "sockets"

    def create(self, addresses, on_switch):
        """`on_switch` is shell text that runs the command after it on the switch."""
        self._folder.mkdir()
        self._sockets.symlink_to(tempfile.mkdtemp(prefix="lab-ssh-"))
        for key in (self.user_key, self.host_key):
            commands.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", key)
        known_hosts = self._folder / "known_hosts"
        known_hosts.write_text("* " + self.host_key.with_suffix(".pub").read_text())
        proxy = self._folder / "proxy"
        proxy.write_text(f'exec {on_switch} socat - "TCP:$1:$2,connect-timeout=5,nodelay"\n')
        self.config.write_text(
            "".join(f"Host {host}\n  HostName {address}\n" for host, address in addresses.items())
            + f"""Host *
  User {USER}
  IdentityFile "{self.user_key}"
  IdentitiesOnly yes
  BatchMode yes
  UserKnownHostsFile "{known_hosts}"
  KexAlgorithms curve25519-sha256
  ProxyCommand sh {shlex.quote(str(proxy))} %h %p
"""
        )

    def ansible_vars(self):
        sharing = ("ControlMaster=auto", "ControlPersist=300s", f"ControlPath={self._sockets.resolve()}/%r@%h")
        return {
            "ansible_user": USER,
            "ansible_ssh_args": shlex.join(["-F", str(self.config), *(w for item in sharing for w in ("-o", item))]),
            "ansible_ssh_timeout": 30,
            "ansible_python_interpreter": "/usr/bin/python3",
        }

    def disconnect(self):
        """End the shared connections."""
        for socket in self._sockets.resolve().iterdir():
            commands.run("ssh", "-F", "none", "-S", socket, "-O", "exit", "lab", check=False)

    def close(self):
        if self._sockets.is_symlink() and self._sockets.exists():
            self.disconnect()
            shutil.rmtree(self._sockets.resolve(), ignore_errors=True)
