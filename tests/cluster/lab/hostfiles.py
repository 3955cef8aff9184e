"""The configuration that boot.sh lays over a host's root."""

import json
import uuid
from pathlib import Path

from . import network
from .ssh import USER

CNI_CONFIG = "cni/net.d/10-lab.conflist"
SSHD = """\
HostKey /etc/ssh/ssh_host_ed25519_key
PasswordAuthentication no
PermitRootLogin no
Subsystem sftp internal-sftp
"""
CONTAINERD = """\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{sandbox_image}"
  # The machine may lack CAP_SYS_RESOURCE.
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni.bin_dir = "/usr/lib/cni"
  containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
  containerd.runtimes.runc.options.SystemdCgroup = true
"""


def write(folder, host, number, ssh, sandbox_image):
    files = {
        "etc/hostname": f"os-{host}\n",
        "etc/hosts": f"127.0.0.1 localhost\n{network.address(number)} os-{host}\n",
        "etc/machine-id": f"{uuid.uuid4().hex}\n",
        "etc/fstab": "",
        "etc/resolv.conf": "",
        "etc/passwd": _system_accounts("passwd") + f"{USER}:x:1000:1000::/home/{USER}:/bin/bash\n",
        "etc/group": _system_accounts("group") + f"{USER}:x:1000:\n",
        "etc/shadow": "".join(f"{name}:*:19000:0:99999:7:::\n" for name in ("root", USER)),
        "etc/sudoers.d/lab": f"Defaults !fqdn\n{USER} ALL=(ALL) NOPASSWD:ALL\n",
        f"home/{USER}/.ssh/authorized_keys": ssh.user_key.with_suffix(".pub").read_text(),
        "etc/ssh/ssh_host_ed25519_key": ssh.host_key.read_text(),
        "etc/ssh/sshd_config": SSHD,
        # Stopping sshd also ends its open connections, so that the host is unreachable at once.
        "etc/systemd/system/ssh.service.d/lab.conf": "[Service]\nKillMode=control-group\n",
        # The kernel's log and audit stream are the real machine's.
        "etc/systemd/journald.conf": "[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n",
        "etc/containerd/config.toml": CONTAINERD.format(sandbox_image=sandbox_image),
        f"etc/{CNI_CONFIG}": cni_config(number),
        "etc/dpkg/dpkg.cfg.d/lab": "force-unsafe-io\n",
        "var/lib/dpkg/status": "",
        "var/lib/dpkg/available": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _system_accounts(database):
    lines = Path("/etc", database).read_text().splitlines(keepends=True)
    entries = [(line, line.split(":")) for line in lines if line.count(":") > 2]
    return "".join(line for line, fields in entries if fields[0] != USER and not 1000 <= int(fields[2]) < 65534)


def cni_config(number):
    ipam = {"type": "host-local", "subnet": network.pod_subnet(number), "routes": [{"dst": "0.0.0.0/0"}]}
    bridge = {"type": "bridge", "bridge": "cni0", "isGateway": True, "hairpinMode": True, "ipam": ipam}
    return json.dumps({"cniVersion": "0.4.0", "name": "lab", "plugins": [bridge]})
