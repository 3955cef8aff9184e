"""The archives that kubespray downloads beside Kubernetes' programs, and the variables that lead it to them."""

import hashlib
import tarfile
from pathlib import Path

from tests.support import kubernetes

# Only the role container-engine would unpack these.
UNUSED = {"containerd": "archive", "crictl": "binary", "nerdctl": "archive", "runc": "binary"}
ETCD = "3.4.23"


def _checksum(path):
    return f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"


def _archive(path, files):
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as tar:
        for name, source in files.items():
            tar.add(source, name)
    return path


def publish(lab):
    """Debian's etcd has no etcdutl, which kubespray only copies."""
    archives = {
        "cni": {path.name: path for path in Path("/usr/lib/cni").iterdir()},
        "etcd": {f"etcd-v{ETCD}-linux-amd64/{name}": "/usr/bin/etcdctl" for name in ("etcdctl", "etcdutl")},
        "unused": {"README": "/etc/os-release"},
    }
    made = {name: _archive(lab.folder / f"{name}.tar.gz", files) for name, files in archives.items()}
    variables = {"dl_k8s_io_url": lab.binary_url, "etcd_version": ETCD}
    for program, kind in {"cni": "binary", "etcd": "binary", **UNUSED}.items():
        archive = made.get(program, made["unused"])
        variables[f"{program}_download_url"] = lab.publish(archive)
        variables[f"{program}_{kind}_checksum"] = _checksum(archive)
    return variables


def release(version):
    """conda-forge builds the programs itself, so their checksums are not those that kubespray knows."""
    folder = kubernetes.install(version)
    checksums = {f"{tool}_binary_checksum": _checksum(folder / tool) for tool in kubernetes.TOOLS}
    return {"kube_version": version.lstrip("v"), **checksums}
