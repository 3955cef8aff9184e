"""Run kubeadm on a host so that a lost connection does not cut it off, and a second run picks up after the first."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import time
from typing import Any, Iterator, Mapping, Sequence

from . import _paths, _stash
from ._cluster_ops import on_host
from ._cluster_read import config_map
from ._discovery import find_node
from ._disk import Disk
from ._errors import NodenameError, shown
from ._nodes import is_machine
from ._programs import find_program, last_words, run
from ._writer import current_text

# /run is kept in memory, so the secrets in this file do not outlive a reboot.
_CONFIG = "/run/nodename/kubeadm.yaml"
# The shell, not this process, clears up: it goes on when the connection is lost.
_WRAPPER = 'marker=$1; shift; "$@"; status=$?; rm -f "$0"; [ $status != 0 ] || rm -f "$marker"; exit $status'
_NOT_READY_SECONDS = 120


class Kubeadm:
    """kubeadm, for as long as this object holds the host's lock."""

    def __init__(self, lock: int, bin_dir: str) -> None:
        self.lock, self.bin_dir, self.disk = lock, bin_dir, Disk()

    def run(self, *args: str, config: str = "", marker: str = "") -> None:
        """`marker` is a file that stays on the host until kubeadm has succeeded."""
        program = find_program("kubeadm", self.bin_dir)
        if not program:
            raise NodenameError("kubeadm is not installed. Set nodename_kube_source to package or binary.")
        texts = {_paths.KUBEADM_LOG: "", **({_CONFIG: config} if config else {}), **({marker: ""} if marker else {})}
        self.disk.write(texts, dict.fromkeys(texts, 0o600))
        path = os.pathsep.join([os.path.dirname(program), os.environ.get("PATH", ""), *_paths.BIN_FOLDERS, "/usr/sbin"])
        with open(_paths.KUBEADM_LOG, "r+", encoding="utf-8", errors="replace") as log:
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
                raise NodenameError(
                    f"kubeadm {args[0]} failed. Mend the cause and run again; {_paths.KUBEADM_LOG} has it all: "
                    f"{last_words(log.read())}"
                )

    def _finished(self, marker: str) -> bool:
        return self.disk.exists(_paths.KUBELET_KUBECONFIG) and not self.disk.exists(marker)

    def init(self, config: str) -> dict[str, Any]:
        if self._finished(_paths.INIT_PENDING):
            return {}
        _enable_kubelet()
        self.run("init", "--skip-token-print", config=config, marker=_paths.INIT_PENDING)
        return {"changed": True}

    def join(self, config: str, name: str, identity: Mapping[str, Any], token: str, socket: str) -> dict[str, Any]:
        """`identity` says where to look for a Node of that name, and how to tell that it is this host's."""
        if self._finished(_paths.JOIN_PENDING):
            return {}
        node = find_node(name, identity["endpoint"], token, identity["hashes"])
        if node and not identity["proven"] and not is_machine(node, identity["instance_id"], identity["machine_id"]):
            raise NodenameError(
                f"the name {shown(name)} belongs to the Node of {node['instance_id'] or 'another machine'}. "
                f"If that one is gone, run `kubectl delete node {name}`; else pin another kube_node_name."
            )
        if self.disk.exists(_paths.JOIN_PENDING):
            self.leave(socket)
        # kubeadm refuses the name of a Ready Node, and this host's own stays Ready for a while after a reset.
        deadline = time.monotonic() + _NOT_READY_SECONDS
        while node and node["ready"] and time.monotonic() < deadline:
            time.sleep(5)
            node = find_node(name, identity["endpoint"], token, identity["hashes"])
        _stash.put_back(_paths.PKI)
        _enable_kubelet()
        self.run("join", config=config, marker=_paths.JOIN_PENDING)
        return {"changed": True}

    def leave(self, socket: str) -> dict[str, Any]:
        """Drop the host's identity and keep the user's own files. Its etcd member must have been removed."""
        _stash.save()
        run(["systemctl", "stop", "kubelet"])
        data = re.search(r"--data-dir=(/\S+)", current_text(self.disk, _paths.ETCD_MANIFEST) or "")
        if data:  # first, because reset deletes the manifest that says where it is
            shutil.rmtree(f"{data[1]}/member", ignore_errors=True)
        # Without this, reset does not wait for an API server that may be gone.
        self.disk.remove(_paths.ADMIN_KUBECONFIG)
        self.run(
            "reset", "--force", "--skip-phases=remove-etcd-member", *([f"--cri-socket={socket}"] if socket else [])
        )
        if data:  # again, for what a running etcd wrote meanwhile
            shutil.rmtree(f"{data[1]}/member", ignore_errors=True)
        if self.disk.glob("/var/lib/kubelet/pki/kubelet-client*"):
            raise NodenameError(f"kubeadm reset left the old certificate in place. Read {_paths.KUBEADM_LOG}.")
        self.disk.remove(_paths.JOIN_PENDING)
        return {"changed": True}

    def settle(self) -> dict[str, Any]:
        """Having the lock is all."""
        return {}

    def put_back(self) -> dict[str, Any]:
        return {"changed": _stash.finish()}

    def upgrade(self, args: Sequence[str]) -> dict[str, Any]:
        self.run("upgrade", *args)
        return {"changed": True}

    def upload_certificates(self, key: str) -> dict[str, Any]:
        """Share the cluster's certificates for two hours, encrypted with `key`."""
        found = config_map(on_host("", self.bin_dir, 60), "kubeadm-config", "ClusterConfiguration")
        version = found and re.search(r"^apiVersion: \S+", found["text"], re.MULTILINE)
        if not found or not version:
            raise NodenameError("the ConfigMap kubeadm-config is missing. Is this a kubeadm cluster?")
        config = f'{version.group()}\nkind: InitConfiguration\ncertificateKey: "{key}"\n---\n{found["text"]}'
        self.run("init", "phase", "upload-certs", "--upload-certs", "--skip-certificate-key-print", config=config)
        return {"changed": True}


def _enable_kubelet() -> None:
    run(["systemctl", "daemon-reload"])
    run(["systemctl", "enable", "kubelet"])


@contextlib.contextmanager
def locked(bin_dir: str) -> Iterator[Kubeadm]:
    """Waits for a kubeadm that an interrupted run left working."""
    os.makedirs(os.path.dirname(_CONFIG), mode=0o700, exist_ok=True)
    with open(f"{os.path.dirname(_CONFIG)}/lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Kubeadm(lock.fileno(), bin_dir)
