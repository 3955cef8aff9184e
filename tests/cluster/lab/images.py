"""Container images, made from local programs, under the names that kubeadm asks for."""

import hashlib
import io
import json
import re
import shutil
import tarfile
from functools import partial
from pathlib import Path

from tests.support import etcd
from tests.support.kubernetes import SERVERS

from . import commands
from .cache import cached

BUSYBOX_IMAGE = "lab.test/busybox:1"
APPLETS = ("cat", "hostname", "httpd", "sh", "sleep", "wget")
BUSYBOX = Path("/bin/busybox")
# conda-forge's programs need the loader even where ldd calls them statically linked.
LOADER = Path("/lib64/ld-linux-x86-64.so.2")
NETFILTER = [Path("/usr/sbin", name) for name in ("xtables-nft-multi", "nft", "conntrack")]

# kubeadm 1.34 passes two flags in the form of etcd 3.6, and Debian has 3.5.
# The added flags keep a shared disk and busy cores from costing it its leader.
ETCD_SHIM = b"""#!/bin/sh
for flag; do
  shift
  case $flag in
    --feature-gates=InitialCorruptCheck=true) set -- "$@" --experimental-initial-corrupt-check=true ;;
    --watch-progress-notify-interval=*) set -- "$@" "--experimental-${flag#--}" ;;
    *) set -- "$@" "$flag" ;;
  esac
done
exec /usr/bin/etcd --unsafe-no-fsync --heartbeat-interval=250 --election-timeout=2500 "$@"
"""
# Passes CoreDNS's probes, and answers no DNS.
COREDNS = b"""#!/bin/sh
httpd -p 8080 -h /www
httpd -p 8181 -h /www
exec pause
"""
# `kubeadm upgrade` checks the cluster with a Job that runs `/pause -v` and must finish.
PAUSE = b"""#!/bin/sh
[ "$1" = -v ] && exit 0
trap 'exit 0' INT TERM
sleep 2147483647 &
wait
"""


def build(releases):
    """A folder with `node.tar`, `control-plane.tar`, etcd's tools, and the sandbox image's name in `sandbox`."""
    programs = [folder / name for folder in releases.values() for name in ("kubeadm", *SERVERS)]
    programs += [etcd.install() / name for name in etcd.PROGRAMS]
    return cached("images", __file__, [BUSYBOX, LOADER, *NETFILTER, *programs], partial(_build, releases))


def _build(releases, folder):
    base = _layer(
        {"/bin/pause": PAUSE, "/bin/coredns": COREDNS, BUSYBOX: BUSYBOX}
        | {f"/www/{page}": b"ok\n" for page in ("health", "ready")},
        {f"/bin/{applet}": "busybox" for applet in APPLETS} | {"/pause": "bin/pause"},
    )
    server = etcd.install() / "etcd"
    etcd_layer = _layer({"/usr/local/bin/etcd": ETCD_SHIM, "/usr/bin/etcd": server, **_libraries(server)})
    for tool in ("etcdctl", "etcdutl"):
        shutil.copy(etcd.install() / tool, folder)
    filters = [*NETFILTER, *sorted(Path("/usr/lib/x86_64-linux-gnu/xtables").glob("*.so"))]
    netfilter = _layer(
        {path: path for path in (Path("/etc/protocols"), *filters)} | _libraries(*filters),
        {
            f"/usr/sbin/{family}{verb}": "xtables-nft-multi"
            for family in ("iptables", "ip6tables")
            for verb in ("", "-save", "-restore")
        },
    )

    node, control_plane = {BUSYBOX_IMAGE: ("pause", [base])}, {}
    for version, programs in releases.items():
        for reference in references(programs, version):
            name = reference.rpartition("/")[2].partition(":")[0]
            if name in ("pause", "coredns"):
                node[reference] = (name, [base])
            elif name == "etcd":
                control_plane[reference] = (name, [base, etcd_layer])
            else:
                program = _layer({f"/usr/local/bin/{name}": programs / name, LOADER: LOADER})
                if name == "kube-proxy":
                    node[reference] = (name, [base, netfilter, program])
                else:
                    control_plane[reference] = (name, [program])
    _write_archive(folder / "node.tar", node)
    _write_archive(folder / "control-plane.tar", control_plane)
    (folder / "sandbox").write_text(next(reference for reference in node if "/pause:" in reference))


def references(programs, version):
    listing = (programs / "kubeadm", "config", "images", "list", "--kubernetes-version", version)
    return commands.run("unshare", "--net", *listing).stdout.split()


def _libraries(*programs):
    libraries = re.findall(r"(/\S+) \(0x", commands.run("ldd", *programs, check=False).stdout)
    return {path: path for path in map(Path, libraries)}


def _layer(files, links=None):
    """`files` maps a path in the image to its bytes or to a local file; `links` maps one to its target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, source in files.items():
            _add(tar, str(path), source if isinstance(source, bytes) else source.read_bytes())
        for path, target in (links or {}).items():
            link = tarfile.TarInfo(path.lstrip("/"))
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
    return buffer.getvalue()


def _write_archive(path, images):
    """Write `images`, a map from reference to entry point and layers, in the format of `docker save`."""
    blobs, manifest = {}, []

    def store(blob):
        digest = hashlib.sha256(blob).hexdigest()
        blobs[digest] = blob
        return digest

    for reference, (entry_point, layers) in images.items():
        digests = [store(layer) for layer in layers]
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {
                "Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"],
                "Entrypoint": [entry_point],
                # Gives images with the same layers different ids.
                "Labels": {"reference": reference},
            },
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]},
        }
        manifest.append({"Config": store(json.dumps(config).encode()), "RepoTags": [reference], "Layers": digests})
    with tarfile.open(path, "w") as tar:
        for name, blob in {**blobs, "manifest.json": json.dumps(manifest).encode()}.items():
            _add(tar, name, blob)


def _add(tar, path, data):
    entry = tarfile.TarInfo(path.lstrip("/"))
    entry.size, entry.mode = len(data), 0o755
    tar.addfile(entry, io.BytesIO(data))
