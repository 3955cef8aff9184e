"""Run kubeadm on a host so that a lost connection does not cut it off, and a second run picks up after the first."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from typing import Any, Sequence, TypedDict

from .._core import paths
from .._core.errors import NodenameError
from .._core.interrupt import hung_up, interrupted_when
from .._core.programs import output_tail, run, version_of
from .._core.remote import remote
from .._core.results import Result
from .._core.wait import every, retry, wait_until
from .._host import etcd_files
from .._host.disk import Disk
from .._host.tools import find_program
from .._kube.discovery import TokenApi, check_join_version
from .._kube.evidence import Machine, require_joinable
from .._kube.nodes import Node
from . import stash

# /run is kept in memory, so the secrets in this file do not outlive a reboot.
_CONFIG = f"{paths.RUN}/kubeadm.yaml"
# The shell, not this process, clears up: it goes on when the connection is lost.
_WRAPPER = 'marker=$1; shift; "$@"; status=$?; rm -f "$0"; [ $status != 0 ] || rm -f "$marker"; exit $status'
_KUBELET_ENABLED = "/etc/systemd/system/multi-user.target.wants/kubelet.service"
_NOT_READY_SECONDS = 120
_HEALTH_CHECK_RETRIES = 3


class KubeadmFailed(NodenameError):
    def __init__(self, command: str, output: str) -> None:
        super().__init__(
            f"kubeadm {command} failed. Fix the cause and run again; {paths.KUBEADM_LOG} has it all: "
            f"{output_tail(output)}"
        )
        self.output = output


class Joiner(TypedDict):
    """Where a joining host looks for a Node of its name, and how it tells that the Node is its own."""

    endpoint: str
    hashes: list[str]
    machine: dict[str, Any]
    proven: bool
    drained: bool


class Kubeadm:
    """kubeadm, for as long as this object holds the host's lock."""

    def __init__(self, lock: int, bin_dir: str) -> None:
        self.lock, self.bin_dir, self.disk = lock, bin_dir, Disk()

    def _program(self) -> str:
        program = find_program("kubeadm", self.bin_dir)
        if not program:
            raise NodenameError("kubeadm is not installed. Set nodename_kube_source to package or binary.")
        return program

    def run(self, *args: str, config: str = "", marker: str = "") -> None:
        """`marker` is a file that stays on the host until kubeadm has succeeded."""
        program = self._program()
        texts = {paths.KUBEADM_LOG: "", **({_CONFIG: config} if config else {}), **({marker: ""} if marker else {})}
        self.disk.write(texts, dict.fromkeys(texts, 0o600))
        path = os.pathsep.join([os.path.dirname(program), os.environ.get("PATH", ""), *paths.BIN_FOLDERS, "/usr/sbin"])
        with open(paths.KUBEADM_LOG, "r+", encoding="utf-8", errors="replace") as log:
            done = subprocess.run(
                [
                    "/bin/sh",
                    "-c",
                    _WRAPPER,
                    _CONFIG,
                    marker,
                    program,
                    *args,
                    *([f"--config={_CONFIG}"] if config else []),
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "PATH": path},
                pass_fds=[self.lock],
                start_new_session=True,
                check=False,
            )
            log.seek(0)
            if done.returncode:
                raise KubeadmFailed(args[0], log.read())

    def _finished(self, marker: str) -> bool:
        return self.disk.exists(paths.KUBELET_KUBECONFIG) and not self.disk.exists(marker)

    @remote("host_kubeadm", secrets=["config"])
    def init(self, config: str) -> Result:
        if self._finished(paths.INIT_PENDING):
            return {}
        _enable_kubelet()
        self.run("init", "--skip-token-print", config=config, marker=paths.INIT_PENDING)
        return {"changed": True}

    @remote("host_kubeadm", secrets=["config", "token"])
    def join(self, config: str, name: str, joiner: Joiner, token: str, socket: str) -> Result:
        if self._finished(paths.JOIN_PENDING):
            return {}
        with interrupted_when(hung_up):
            api = TokenApi(joiner["endpoint"], token, joiner["hashes"])
            check_join_version(version_of(self._program()), api.cluster_version())
            node = api.node(name)
        if node:
            require_joinable(node, Machine(**joiner["machine"]), joiner["proven"])
        return self.join_as_checked(config, name, api, node, joiner["drained"], socket)

    def join_as_checked(
        self, config: str, name: str, api: TokenApi, node: Node | None, drained: bool, socket: str
    ) -> Result:
        """The versions fit, and `node` is the host's own if it has one."""
        if self.disk.exists(paths.JOIN_PENDING):
            if node and node["ready"] and self._has_certificate() and not drained:
                return self._accept_joined(name)
            self.leave(socket)
        # kubeadm refuses the name of a Ready Node, and this host's own stays Ready for a while after a reset.
        if node and node["ready"]:
            with interrupted_when(hung_up):
                wait_until(lambda: api.node(name), lambda now: not (now and now["ready"]), every(5, _NOT_READY_SECONDS))
        self._run_join(config)
        return {"changed": True}

    def _run_join(self, config: str) -> None:
        stash.put_back(paths.PKI, paths.KUBELET_FOLDER)
        if not os.path.islink(_KUBELET_ENABLED):  # kubeadm has systemd read its units again in any case
            _enable_kubelet()
        self.run("join", config=config, marker=paths.JOIN_PENDING)

    def _accept_joined(self, name: str) -> Result:
        """Nobody has drained the Node, so no reset may follow. A worker needs none: its kubelet has what it needs."""
        if self.disk.exists(paths.APISERVER_MANIFEST):
            raise NodenameError(
                f"its join is unfinished, but the Node {name} is Ready and may run pods. List a control plane that has "
                "joined in kube_control_plane, so that the Node can be drained before the join starts over."
            )
        self.disk.remove(paths.JOIN_PENDING)
        return {"changed": True}

    @remote("host_kubeadm")
    def set_aside(self) -> Result:
        stash.save()
        etcd_files.move_leftovers(self.disk)
        return {"changed": True}

    @remote("host_kubeadm")
    def leave(self, socket: str) -> Result:
        """Drop the host's identity and keep the user's own files. Its etcd member must have been removed."""
        self._program()
        self.set_aside()
        stash.begin_reset()
        try:
            run(["systemctl", "stop", "kubelet"])
            self._reset(socket)
        except NodenameError:
            if self._has_certificate() and self.disk.exists(paths.KUBELET_KUBECONFIG):
                run(["systemctl", "start", "kubelet"], check=False)
            raise
        # The journal's files hold the old name.
        for path in (paths.RESTART_JOURNAL, paths.POD_JOURNAL, paths.INIT_PENDING, paths.JOIN_PENDING):
            self.disk.remove(path)
        return {"changed": True}

    @remote("host_kubeadm")
    def retire(self, socket: str) -> Result:
        """Leave for good. A kubelet that started again would register its Node again."""
        self.disk.remove(paths.SUPER_ADMIN_KUBECONFIG)
        etcd_files.delete_replaced(self.disk)
        self.leave(socket)
        run(["systemctl", "disable", "kubelet"])
        if self.disk.exists(paths.BOOT_UNIT):  # it would join again at the next boot
            run(["systemctl", "disable", "--now", os.path.basename(paths.BOOT_UNIT)])
        self.disk.remove(paths.RENAME_RECORD)
        return {"changed": True}

    def _has_certificate(self) -> bool:
        return bool(self.disk.glob("/var/lib/kubelet/pki/kubelet-client*"))

    def _reset(self, socket: str) -> None:
        data = etcd_files.data_folder(self.disk)
        if data:  # first, because reset deletes the manifest that says where it is
            shutil.rmtree(f"{data}/member", ignore_errors=True)
        # Without this, reset does not wait for an API server that may be gone.
        self.disk.remove(paths.ADMIN_KUBECONFIG)
        self.run(
            "reset", "--force", "--skip-phases=remove-etcd-member", *([f"--cri-socket={socket}"] if socket else [])
        )
        if data:  # again, for what a running etcd wrote meanwhile
            shutil.rmtree(f"{data}/member", ignore_errors=True)
        if self._has_certificate():
            raise NodenameError(f"kubeadm reset left the old certificate in place. Read {paths.KUBEADM_LOG}.")

    @remote("host_kubeadm")
    def put_back(self) -> Result:
        return {"changed": stash.finish()}

    @remote("host_kubeadm", secrets=["text"])
    def save_record(self, text: str) -> Result:
        self.disk.write({paths.RENAME_RECORD: text}, {paths.RENAME_RECORD: 0o600})
        return {"changed": True}

    @remote("host_kubeadm")
    def call_off_rename(self) -> Result:
        stash.discard_unused()
        self.disk.remove(paths.RENAME_RECORD)
        return {"changed": True}

    @remote("host_kubeadm")
    def upgrade(self, args: Sequence[str]) -> Result:
        """kubeadm gives its test Job 15 seconds, which a busy cluster misses. It has changed nothing by then."""
        retry(lambda: self.run("upgrade", *args), _missed_health_check, [5] * _HEALTH_CHECK_RETRIES)
        return {"changed": True}

    @remote("host_kubeadm")
    def renew(self, names: Sequence[str], config: str) -> Result:
        """With a `config`, kubeadm does not ask an API that may be down."""
        for name in names:
            self.run("certs", "renew", name, config=config)
        return {"changed": True}

    @remote("host_kubeadm", secrets=["key"])
    def upload_certificates(self, key: str) -> Result:
        """Share the cluster's certificates for two hours, encrypted with `key`."""
        # A join would wait for all of kubectl's code to load.
        from .._kube.cluster_read import config_map
        from .._kube.operations import on_host

        found = config_map(
            on_host([paths.ADMIN_KUBECONFIG], self.bin_dir, 60), "kubeadm-config", "ClusterConfiguration"
        )
        version = found and re.search(r"^apiVersion: \S+", found["text"], re.MULTILINE)
        if not found or not version:
            raise NodenameError("the ConfigMap kubeadm-config is missing. Is this a kubeadm cluster?")
        config = f'{version.group()}\nkind: InitConfiguration\ncertificateKey: "{key}"\n---\n{found["text"]}'
        self.run("init", "phase", "upload-certs", "--upload-certs", "--skip-certificate-key-print", config=config)
        return {"changed": True}


def _missed_health_check(error: Exception) -> bool:
    """With nobody waiting for the result, no further kubeadm is started."""
    failed = set(re.findall(r"\[ERROR (\w+)\]", error.output)) if isinstance(error, KubeadmFailed) else set()
    return failed == {"CreateJob"} and not hung_up()


def _enable_kubelet() -> None:
    run(["systemctl", "daemon-reload"])
    run(["systemctl", "enable", "kubelet"])
