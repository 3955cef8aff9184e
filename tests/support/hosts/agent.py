"""A test host's agent of k3s or RKE2, and the systemctl that starts and stops it."""

import base64

import yaml

from tests.support import layouts
from tests.support.apiserver import node_object
from tests.support.hosts.objects import SYSTEM
from tests.support.sandbox import certificate


class Agent:
    """Each start fetches a certificate for the name in its files, unless another machine's password guards that name.

    `name` is None while it is stopped or turned away.
    """

    def __init__(self, host, api, program):
        self.host, self.api, self.program, self.name = host, api, program, None
        self.unit, self.config = f"{program}-agent", f"/etc/rancher/{program}/config.yaml"
        self.certificate = f"/var/lib/rancher/{program}/agent/client-kubelet.crt"
        self.hold = f"/etc/systemd/system/{self.unit}.service.d/nodename-hold.conf"

    def install(self, name):
        for path, text in layouts.supervisor(self.program, config=f"node-name: {name}").items():
            self.host.write(path, text)
        script = f'#!/bin/sh\necho "${self.program.upper()}_DATA_DIR" >/run/pods-stopped\n'
        self.host.write(f"/usr/local/bin/{self.program}-killall.sh", script, 0o755)

    def keep_password(self, name, password):
        """The password that is on record for the name, which is this one if there was none."""
        secret, data = f"{name}.node-password.{self.program}", {"hash": base64.b64encode(password.encode()).decode()}
        found = self.api.find(f"{SYSTEM}/secrets/{secret}")
        if not found:
            self.api.request("POST", f"{SYSTEM}/secrets", {"metadata": {"name": secret}, "data": data})
        return base64.b64decode((found or {"data": data})["data"]["hash"]).decode()

    def start(self):
        host, settings = self.host, {}
        for path in (host.path(self.config), *sorted(host.path(f"{self.config}.d").glob("*.yaml"))):
            settings.update(yaml.safe_load(path.read_text()))
        name = settings["node-name"]
        if host.has(self.hold) or self.keep_password(name, host.machine_id) != host.machine_id:
            return
        self.name = name
        host.write(self.certificate, certificate(f"system:node:{name}"))
        labels = {"node.kubernetes.io/instance-type": "set-by-the-user"}
        more = {"annotations": {f"{self.program}.io/hostname": name}, "machine_id": host.machine_id}
        node = node_object(name, f"{self.program}://{name}", [host.address], labels, **more)
        if not self.api.find(f"/api/v1/nodes/{name}"):
            self.api.request("POST", "/api/v1/nodes", node)
        self.api.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": node["status"]})

    def systemctl(self, args, record):
        verb, *units = [arg for arg in args if not arg.startswith("-")]
        assert verb in ("daemon-reload", "disable", "start", "stop"), args
        assert units in ([], [self.unit]), args
        if units:
            record(f"{verb} {self.unit}")
        if verb == "stop":
            self.name = None
        if verb == "start":
            self.start()
        return ""
