"""The life of `kubectl proxy`, with the real kubectl and a real API server."""

import contextlib
import json
import os
import select
import signal
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.interrupt import interrupted_when
from ansible_collections.nodename.kube.plugins.module_utils._core.wait import every, wait_until
from ansible_collections.nodename.kube.plugins.module_utils._kube import tokens
from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES, ApiError
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from tests.support.ansible import ROOT
from tests.support.apiserver import free_ports
from tests.support.fleet import through
from tests.support.hosts.relay import Relay
from tests.support.steps import context_for

KUBERC = """
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
defaults:
- command: delete
  options: [{name: interactive, default: "true"}]
- command: proxy
  options:
  - {name: port, default: "9"}
  - {name: api-prefix, default: /mine/}
  - {name: reject-methods, default: DELETE}
"""
RUN = """
import sys, time
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
kubectl = Kubectl(*sys.argv[1:])
print(kubectl.nodes(), flush=True)
time.sleep(600)
"""


@pytest.fixture
def temporary(monkeypatch):
    """The folder for temporary files. That of pytest is too long for a socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


def processes(folder):
    """The ids of those whose command line names the folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found += [int(process.name)] if f"{folder}/" in (process / "cmdline").read_text() else []
    return found


def kill_proxy(folder):
    (pid,) = (pid for pid in processes(folder) if Path(f"/proc/{pid}/comm").read_text() == "kubectl\n")
    handle = os.pidfd_open(pid)
    os.kill(pid, signal.SIGKILL)
    assert select.select([handle], [], [], 30)[0]
    os.close(handle)


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def with_plugin(api, folder, body):
    config = json.loads(api.kubeconfig.read_text())
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": str(script(folder / "plugin", body))}
    config["users"][0]["user"] = {"exec": plugin}
    (folder / "kubeconfig").write_text(json.dumps(config))
    return Kubectl(api.bin / "kubectl", folder / "kubeconfig")


def test_a_step_has_one_private_proxy_until_it_ends(api, temporary):
    context = context_for("drain", {"inventory_hostname": "localhost", **through(api)})
    with context.cleanup:
        assert [context.kubectl(seconds).nodes() for seconds in (0, 5)] == [[], []]
        (folder,) = temporary.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert (processes(temporary), list(temporary.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("kill", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
def test_nothing_outlives_a_killed_run(api, temporary, tmp_path, kill, number):
    wrapper = script(tmp_path / "kubectl", f'"{api.bin / "kubectl"}" "$@"; exit')
    env = {**os.environ, "TMPDIR": str(temporary), "PYTHONPATH": str(ROOT / ".collections")}
    argv = ["env", "--default-signal=INT", sys.executable, "-c", RUN, wrapper, api.kubeconfig]
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, start_new_session=True) as run:
        try:
            assert (run.stdout.readline(), bool(processes(temporary))) == (b"[]\n", True)
        finally:
            kill(run.pid, number)
    assert wait_until(lambda: not (processes(temporary) or list(temporary.iterdir())), bool, every(0.05, 30))


def test_an_interrupt_stops_every_thread(api):
    held, ends, released = [], [], threading.Event()

    def work(name):
        try:
            kubectl.request("POST", NODES, {"metadata": {"name": name}})
        except BaseException as error:
            ends.append(type(error))
            raise

    def hold(words, _is_gone):
        held.append(words)
        released.wait(60)
        raise ConnectionError

    with Relay(api, hold) as relay, contextlib.ExitStack() as stack:
        stack.callback(released.set)
        config = api.write_kubeconfig(api.folder / "relayed", server=relay.url)
        kubectl = stack.enter_context(Kubectl(api.bin / "kubectl", config, retry_seconds=30))
        with pytest.raises(KeyboardInterrupt), interrupted_when(lambda: len(held) == 2):
            kubectl.at_once(work, ["a", "b", "c"], 2)
    assert (sorted(held), ends) == (["create node a", "create node b"], [KeyboardInterrupt] * 2)


def test_a_slow_credential_plugin_runs_once(api, tmp_path):
    status = {"token": api.token}
    answer = {"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": status}
    with with_plugin(api, tmp_path, f"echo >> {tmp_path}/runs; sleep 0.5; echo '{json.dumps(answer)}'") as kubectl:
        assert kubectl.at_once(lambda _: kubectl.nodes(), range(40), 16) == [[]] * 40
    assert (tmp_path / "runs").read_text() == "\n"


def test_a_credential_plugins_complaint_is_shown(api, tmp_path):
    kubectl = with_plugin(api, tmp_path, "echo Your session has expired. >&2; exit 1")
    with kubectl, pytest.raises(ApiError, match=r"(?s)Your session has expired.*Check the kubeconfig's credentials"):
        kubectl.nodes()


def test_the_users_preferences_do_not_stop_a_deletion(api, tmp_path, monkeypatch):
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/kuberc").write_text(KUBERC)
    monkeypatch.setenv("HOME", str(tmp_path))
    secrets = "/api/v1/namespaces/kube-system/secrets"
    api.request("POST", secrets, {"metadata": {"name": "gone"}})
    api.kubectl("delete", "secret", "gone", "--namespace=kube-system")
    assert api.find(f"{secrets}/gone")
    with Kubectl(api.bin / "kubectl", api.kubeconfig) as kubectl:
        tokens.delete_secret(kubectl, "gone")
    assert not api.find(f"{secrets}/gone")


def test_a_proxy_that_died_is_replaced_for_the_same_cluster_only(api, temporary, tmp_path):
    config, other = api.write_kubeconfig(tmp_path / "config"), f"https://127.0.0.1:{free_ports(1)[0]}"
    with Kubectl(api.bin / "kubectl", config) as kubectl:
        kubectl.nodes()
        config.write_text(json.dumps({**json.loads(config.read_text()), "current-context": "another"}))
        kill_proxy(temporary)
        assert kubectl.nodes() == []
        api.write_kubeconfig(config, server=other)
        assert kubectl.nodes() == []
        kill_proxy(temporary)
        with pytest.raises(ApiError, match="may now lead to another cluster"):
            kubectl.nodes()
    assert (processes(temporary), list(temporary.iterdir())) == ([], [])


def test_a_kubectl_without_the_flag_for_server_paths_works_under_a_long_temporary_path(api, tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 100)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    refusal = 'case "$*" in *--append-server-path*) echo "Error: unknown flag: --append-server-path" >&2; exit 1;; esac'
    with Kubectl(script(tmp_path / "kubectl", f'{refusal}\nexec "{api.bin / "kubectl"}" "$@"'), api.kubeconfig) as old:
        assert old.nodes() == []


def test_a_wrong_path_in_the_servers_address_is_not_a_missing_object(api, tmp_path):
    kubectl = Kubectl(api.bin / "kubectl", api.write_kubeconfig(tmp_path / "config", server=f"{api.url}/k8s/c-1"))
    with kubectl, pytest.raises(ApiError, match="Check the kubeconfig's server address"):
        kubectl.get(f"{NODES}/a")


def test_a_context_that_does_not_exist_is_named(api, temporary):
    with pytest.raises(ApiError, match="absent"):
        Kubectl(api.bin / "kubectl", api.kubeconfig, "absent").nodes()
    assert (processes(temporary), list(temporary.iterdir())) == ([], [])
