"""kubeadm for a host that is a folder. It changes its root to that folder, and no service is touched."""

from __future__ import annotations

import subprocess

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._host.disk import Disk
from ...module_utils._host.tools import find_program
from ...module_utils._kubeadm.kubeadm import Kubeadm, KubeadmFailed

_CONFIG = f"{paths.RUN}/kubeadm.yaml"


class KubeadmInFolder(Kubeadm):
    def __init__(self, lock: int, bin_dir: str, root: str) -> None:
        super().__init__(lock, bin_dir)
        self.disk = Disk(root)

    def _program(self) -> str:
        return find_program("kubeadm", self.bin_dir, self.disk.root) or "kubeadm"

    def _run_join(self, config: str) -> None:
        """The relative path leads to the file both before and after the change of root."""
        self.disk.write({_CONFIG: config, paths.JOIN_PENDING: ""}, {_CONFIG: 0o600})
        argv = [self._program(), "join", f"--config={_CONFIG.lstrip('/')}", f"--rootfs={self.disk.root}"]
        try:
            done = subprocess.run(
                argv, cwd=self.disk.root, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
            )
        finally:
            self.disk.remove(_CONFIG)
        self.disk.write({paths.KUBEADM_LOG: done.stdout + done.stderr}, {paths.KUBEADM_LOG: 0o600})
        if done.returncode:
            raise KubeadmFailed("join", done.stdout + done.stderr)
        self.disk.remove(paths.JOIN_PENDING)

    def leave(self, socket: str) -> Result:
        if self._has_certificate() or self.disk.exists(paths.KUBELET_KUBECONFIG):
            raise NodenameError(
                f"its join is unfinished, and a folder is never reset. Clear {self.disk.root} yourself."
            )
        return {}

    def put_back(self) -> Result:
        return {}
