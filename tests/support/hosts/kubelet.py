"""A test host's kubelet, and the systemctl that starts and stops it."""

import itertools
import re

from tests.support.apiserver import node_object
from tests.support.hosts.recorder import Failed

KUBECONFIG = "/etc/kubernetes/kubelet.conf"
CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"
CONFIG = "/var/lib/kubelet/config.yaml"
KUBEADM_FLAGS = "/var/lib/kubelet/kubeadm-flags.env"
EXTRA_FLAGS = "/etc/default/kubelet"
UNIT = "/etc/systemd/system/kubelet.service"
_COMMAND = f"/usr/local/bin/kubelet --kubeconfig={KUBECONFIG} --config={CONFIG}"
UNIT_TEXT = f"""[Service]
EnvironmentFile=-{KUBEADM_FLAGS}
EnvironmentFile=-{EXTRA_FLAGS}
ExecStart={_COMMAND} $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
"""
_pids = itertools.count(1000)


class Kubelet:
    """It takes its flags from kubeadm's two environment files, and reports to its Node when it starts and stops.

    `pid` is 0 while it is down. `identity` is the name in its certificate, and `flags` are those of its last start.
    """

    def __init__(self, host, api):
        self.host, self.api = host, api
        self.pid, self.identity, self.flags = 0, None, {}

    def start(self):
        host = self.host
        if not host.has(UNIT):
            raise Failed("Unit kubelet.service not found.")
        if self.pid or not host.has(CONFIG):
            return
        text = "\n".join(host.read(path) for path in (KUBEADM_FLAGS, EXTRA_FLAGS) if host.has(path))
        self.flags = dict(re.findall(r"--([\w-]+)=([^\s\"']*)", re.sub(r"(?m)^#.*", "", text)))
        self.pid = next(_pids)
        argv = [*_COMMAND.split(), *(f"--{flag}={value}" for flag, value in self.flags.items())]
        host.write(f"/proc/{self.pid}/cmdline", "\0".join([*argv, ""]))
        host.write(f"/proc/{self.pid}/stat", f"{self.pid} (kubelet) S 1 {self.pid} {self.pid}\n")
        if self._may_report():
            self._register()

    def stop(self):
        """Its Node stops being Ready at once, where a real one takes most of a minute."""
        if not self.pid:
            return
        self.host.remove(f"/proc/{self.pid}")
        self.pid = 0
        path = f"/api/v1/nodes/{self.identity}"
        if self._may_report() and self.api.find(path):
            silent = {"type": "Ready", "status": "Unknown", "message": "Kubelet stopped posting node status."}
            self.api.request("PATCH", f"{path}/status", {"status": {"conditions": [silent]}})

    def systemctl(self, args, record):
        verb, *units = [arg.replace(".service", "") for arg in args if not arg.startswith("-")]
        pid = self.pid if units == ["kubelet"] else 0
        if verb == "show":
            return f"MainPID={pid}\nSubState={'running' if pid else 'dead'}"
        if verb == "is-active":
            if not pid:
                raise Failed("inactive")
            return "active"
        assert verb in ("daemon-reload", "enable", "disable", "reset-failed", "start", "stop", "restart"), args
        assert units in ([], ["kubelet"]) or (verb, units) == ("disable", ["nodename-boot"]), args
        try:
            record(" ".join([verb, *units]))
        except Failed:
            if verb == "restart":  # it is the start that fails
                self.stop()
            raise
        if verb in ("stop", "restart"):
            self.stop()
        if verb in ("start", "restart"):
            self.start()
        return ""

    def _may_report(self):
        """The API lets a kubelet touch only the Node that its certificate names."""
        return self.flags.get("hostname-override", self.host.hostname) == self.identity

    def _register(self):
        host = self.host
        addresses = [host.address, ("Hostname", self.identity)]
        node = node_object(
            self.identity,
            self.flags.get("provider-id"),
            addresses,
            kubelet_version=host.version("kubelet"),
            machine_id=host.machine_id,
        )
        self.api.put("/api/v1/nodes", node)
        self.api.request("PATCH", f"/api/v1/nodes/{self.identity}/status", {"status": node["status"]})
