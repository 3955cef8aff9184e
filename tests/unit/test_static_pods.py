"""Static pods that are restarted or given new files, on a folder whose /proc shows them."""

import os
import shutil
import time
from pathlib import Path

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._host import (
    components,
    kubelet_credentials,
    static_pods,
    writer,
)
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk, digest
from tests.support.sandbox import certificate

NAME = "kube-scheduler"
MANIFEST, KUBECONFIG = components.manifest_of(NAME), components.CREDENTIALS[NAME][0]
EXIT = "2026-01-01T00:00:00Z stderr F Error: unknown flag: --x\n"


def show(host, pid, name=NAME, age=0, uid="a" * 32, args=()):
    started = int((time.clock_gettime(time.CLOCK_BOOTTIME) - age) * os.sysconf("SC_CLK_TCK")) + 2
    host.write(f"/proc/{pid}/stat", f"{pid} ({name[:15]}) S {'1 ' * 18}{started} 0\n")
    host.write(
        f"/proc/{pid}/mountinfo", f"1 2 0:1 /var/lib/kubelet/pods/{uid}/containers/{name}/1a /dev/termination-log\n"
    )
    host.write(f"/proc/{pid}/cmdline", "\0".join([name, *args, ""]))


@pytest.fixture
def host(sandbox, monkeypatch):
    """Its kubelet starts a process for each new manifest, which is healthy unless that is bad."""
    host, seen = sandbox.add("cp").write(MANIFEST, "good").write(KUBECONFIG, ""), ["good"]
    show(host, 7)

    def pauses(*_):
        for _ in range(5):
            if host.read(MANIFEST) != seen[-1]:
                seen.append(host.read(MANIFEST))
                show(host, 7)
            yield 0

    monkeypatch.setattr(static_pods, "every", pauses)
    monkeypatch.setattr(static_pods, "_STEADY_SECONDS", 0)
    monkeypatch.setattr(components, "is_healthy", lambda disk, process: "bad" not in seen[-1])
    host.disk = Disk(str(host.root))
    return host


def replace(host, text):
    time.sleep(0.04)
    return static_pods.replace(
        host.disk, [{"path": MANIFEST, "digest": digest("good"), "mode": None}], {MANIFEST: text}, 1
    )


def test_a_pod_of_the_same_name_that_is_not_static_is_not_taken_for_it(host):
    show(host, 8, uid="aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa")
    assert components.running(host.disk, NAME).pid == 7
    show(host, 9, args=["--config=another"])
    assert components.running(host.disk, NAME).pid == 7


def test_a_process_that_is_older_than_its_credentials_is_stale(host):
    assert components.look(host.disk) == {NAME: {"running": True, "stale": False, "expired": False}}
    show(host, 7, age=5)
    assert components.look(host.disk)[NAME]["stale"]


def test_renewed_files_do_not_count_while_the_old_certificate_is_served(host, monkeypatch):
    old, new = (certificate("a", days).partition("-----BEGIN EC")[0] for days in ((-9, -1), (-1, 9)))
    show(host.write("/server.crt", new), 8, "etcd", args=["--cert-file=/server.crt"])
    for shown, behind in ((old, True), (new, False)):
        monkeypatch.setattr(components, "served", lambda process, shown=shown: shown)
        assert components.state(host.disk, "etcd") == {"running": True, "stale": behind, "expired": behind}


def test_a_component_that_comes_back_keeps_its_files(host):
    replace(host, "better")
    assert (host.read(MANIFEST), host.disk.exists(paths.POD_JOURNAL)) == ("better", False)


def test_a_component_that_does_not_come_back_gets_its_previous_files(host):
    with pytest.raises(NodenameError, match=r"is not healthy.*were restored.*runs again"):
        replace(host, "bad")
    assert (host.read(MANIFEST), host.disk.exists(paths.POD_JOURNAL)) == ("good", False)


def crash(host, monkeypatch, logs):
    """The bad manifest's process is gone at each look, and each pause adds the log of one more start."""
    usual, left = static_pods.every, list(enumerate(logs))

    def pauses(*_):
        for pause in usual():
            if host.read(MANIFEST) == "bad":
                shutil.rmtree(host.root / "proc/7", ignore_errors=True)
                if left:
                    time.sleep(0.02)
                    start, text = left.pop(0)
                    host.write(f"/var/log/pods/kube-system_{NAME}-cp_1/{NAME}/{start}.log", text)
            yield pause

    monkeypatch.setattr(static_pods, "every", pauses)


@pytest.mark.parametrize(("last", "problem"), [(EXIT, "keeps exiting"), ("", "does not run")])
def test_a_start_that_has_only_opened_its_log_is_neither_counted_nor_quoted(host, monkeypatch, last, problem):
    crash(host, monkeypatch, [EXIT, EXIT, EXIT, last])
    with pytest.raises(NodenameError, match=rf"{problem}\. It said: Error: unknown flag: --x\. .*runs again"):
        replace(host, "bad")


def test_the_stored_journal_of_an_interrupted_run_leads_back(host):
    host.write(
        paths.POD_JOURNAL, (Path(__file__).parents[1] / "fixtures/stored/control-plane-restart.json").read_text()
    )
    time.sleep(0.04)
    assert writer.journalled(host.write(MANIFEST, "bad").disk, paths.POD_JOURNAL) == {MANIFEST: "good"}
    with pytest.raises(NodenameError, match="runs again"):
        static_pods.settle(host.disk, 1)
    assert host.read(MANIFEST) == "good"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "client-certificate-data: QQ==\r\n  client-key-data: 'QQ=='\r\n",
            "client-certificate: /p\r\n  client-key: '/p'\r\n",
        ),
        ('{"client-certificate": "/a", "client-key": "/a"}', '{"client-certificate": "/p", "client-key": "/p"}'),
    ],
)
def test_a_kubeconfig_is_pointed_at_the_certificate_that_rotates(old, new):
    assert kubelet_credentials.pointing_at(old, "/p") == new
