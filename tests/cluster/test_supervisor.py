"""A stand-in for k3s under real systemd: configure's restart and rollback, and the hold that rename puts on it."""

import json

import pytest

from ansible_collections.nodename.kube.plugins.plugin_utils._engine.runs import this_run
from tests.cluster.session import own_lab
from tests.cluster.site import Site
from tests.support import layouts
from tests.support.sandbox import certificate

HOST = "w1"
CERTIFICATE = "/var/lib/rancher/k3s/agent/client-kubelet.crt"
DROP_IN = "/etc/rancher/k3s/config.yaml.d/zz-nodename.yaml"
# Like k3s, it tells systemd when it is ready, and waits for ever with settings that do not work.
STAND_IN = f"""#!/usr/bin/python3
import http.server, os, pathlib, socket, sys, time
drop_in = pathlib.Path("{DROP_IN}")
text = drop_in.read_text() if drop_in.exists() else ""
pathlib.Path("/run/started-with").write_text(text)
print("starting with", *sys.argv[1:], flush=True)
while "cloud-provider" in text:
    time.sleep(1)
class Health(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
    def log_message(self, *_):
        pass
server = http.server.HTTPServer(("127.0.0.1", 10248), Health)
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
server.serve_forever()
"""
FILES = {
    **layouts.supervisor("k3s", "agent", "--token", layouts.TOKEN),
    "/etc/systemd/system/k3s-agent.service.d/wait.conf": "[Service]\nType=notify\nTimeoutStartSec=0\n",
    "/usr/local/bin/k3s": STAND_IN,
    CERTIFICATE: certificate("system:node:edge"),
}


@pytest.fixture
def lone_site(tmp_path_factory):
    with own_lab(tmp_path_factory, [HOST]) as lab:
        for path, text in FILES.items():
            lab.run(HOST, f"install -D <(cat) {path}", stdin=text)
        lab.run(HOST, "systemctl daemon-reload && systemctl start k3s-agent")
        yield Site(lab, tmp_path_factory.mktemp("site"), {HOST: {}})


def test_it_is_restarted_once_and_rolled_back_if_it_never_gets_ready(lone_site):
    def state():
        pid = lone_site.output(HOST, "systemctl show k3s-agent --property=MainPID --value")
        return pid, lone_site.output(HOST, "cat /run/started-with")

    assert lone_site.audit()[1][HOST] == {"name_will_change", "strategy_differs"}
    lone_site.play("configure").ok()
    pid, settings = state()
    assert "node-name: edge" in settings
    assert lone_site.play("configure").ok().changed == 0
    assert state() == (pid, settings)

    run = lone_site.play("configure", "--diff", "-vvv", nodename_cloud_provider="external", nodename_restart_timeout=10)
    run.fails("did not come back within 10 s", "it runs again", "journalctl -u k3s-agent", "starting with agent")
    assert layouts.TOKEN not in run.output
    assert state()[1] == lone_site.output(HOST, f"cat {DROP_IN}") == settings


def test_an_agent_that_has_left_stays_down_until_it_is_started(lone_site):
    def call(operation, **params):
        agent = {"unit": "k3s-agent", "identity": [CERTIFICATE], "stop_pods": "/usr/local/bin/k3s-killall.sh"}
        agent["environment"] = {"K3S_DATA_DIR": "/var/lib/rancher/k3s"}
        lock = {"run": this_run("rename"), "seconds": 60, "replace": "", "held": False}
        task = {
            "nodename.kube.host_agent": {
                "operation": f"agent.{operation}",
                "params": {"agent": agent, **params},
                "lock": lock,
            }
        }
        path = lone_site.folder / "call.yml"
        path.write_text(json.dumps([{"hosts": HOST, "become": True, "gather_facts": False, "tasks": [task]}]))
        return lone_site.play(path)

    def pid():
        return int(lone_site.output(HOST, "systemctl show k3s-agent --property=MainPID --value"))

    call("leave").ok()
    lone_site.lab.run(HOST, "systemctl start k3s-agent")
    assert (pid(), lone_site.output(HOST, "ls /var/lib/rancher/k3s/agent")) == (0, "")
    # The stand-in has no server, and so is like an agent that is turned away.
    call("start", timeout=3).fails("k3s-agent got no certificate within 3 s", "starting with agent")
    assert pid()
    call("retire").ok()
    assert (pid(), lone_site.output(HOST, "ls /etc/systemd/system/k3s-agent.service.d")) == (0, "wait.conf")
