"""What the switch serves over HTTP: the programs as plain downloads, and a signed apt repository per minor version."""

import hashlib
import shutil
import tempfile
from email.utils import formatdate
from functools import partial
from pathlib import Path

from tests.support.kubernetes import TOOLS

from . import commands
from .cache import cached

MAINTAINER = "Lab <packages@lab.test>"

KUBELET_UNIT = """\
[Unit]
Description=kubelet: The Kubernetes Node Agent
Wants=network-online.target
After=network-online.target

[Service]
ExecStart=/usr/bin/kubelet
Restart=always
StartLimitInterval=0
RestartSec=2

[Install]
WantedBy=multi-user.target
"""
KUBEADM_DROP_IN = """\
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
"""
# What each package holds besides its program.
PACKAGE_FILES = {
    "kubeadm": {"usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": KUBEADM_DROP_IN},
    "kubectl": {},
    "kubelet": {
        "usr/lib/systemd/system/kubelet.service": KUBELET_UNIT,
        "etc/default/kubelet": "KUBELET_EXTRA_ARGS=\n",
        "DEBIAN/conffiles": "/etc/default/kubelet\n",
    },
}


def build(releases):
    """The folder to serve."""
    programs = [folder / tool for folder in releases.values() for tool in TOOLS]
    return cached("downloads", __file__, programs, partial(_build, releases))


def deb_path(version, tool):
    """Where a package is, relative to the served folder."""
    return Path("apt", version.rpartition(".")[0], "deb", "amd64", f"{tool}_{_deb_version(version)}_amd64.deb")


def _deb_version(version):
    return f"{version.lstrip('v')}-1.1"


def _build(releases, folder):
    repositories = {}
    for version, programs in releases.items():
        mirror = folder / "release" / version / "bin" / "linux" / "amd64"
        mirror.mkdir(parents=True)
        for tool in TOOLS:
            (mirror / tool).symlink_to(programs / tool)
            (mirror / f"{tool}.sha256").write_text(_sha256(programs / tool))
            deb = folder / deb_path(version, tool)
            repositories.setdefault(deb.parents[1], []).append(_package(deb, programs / tool, version))
    for repository, entries in repositories.items():
        index = repository / "Packages"
        index.write_text("\n".join(entries))
        (repository / "Release").write_text(
            f"Origin: lab\nDate: {formatdate(usegmt=True)}\nArchitectures: amd64\n"
            f"SHA256:\n {_sha256(index)} {index.stat().st_size} Packages\n"
        )
    _sign(repositories)


def _package(deb, program, version):
    """Build `deb`, and return its entry for the repository's index."""
    control = (
        f"Package: {program.name}\nVersion: {_deb_version(version)}\nArchitecture: amd64\n"
        f"Maintainer: {MAINTAINER}\nDescription: {program.name} for the lab\n"
    )
    deb.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=deb.parent) as scratch:
        root = Path(scratch)
        for name, text in {"DEBIAN/control": control, **PACKAGE_FILES[program.name]}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        (root / "usr/bin").mkdir(parents=True)
        shutil.copy(program, root / "usr/bin")
        commands.run("chmod", "-R", "u=rwX,go=rX", root)
        commands.run("dpkg-deb", "--build", "-Znone", "--root-owner-group", root, deb)
    return f"{control}Filename: amd64/{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {_sha256(deb)}\n"


def _sign(repositories):
    """Sign with a new key, whose secret half is then thrown away."""
    with tempfile.TemporaryDirectory() as home:
        gpg = partial(commands.run, "gpg", "--homedir", home, "--batch", "--armor")
        try:
            gpg("--passphrase", "", "--quick-generate-key", MAINTAINER, "rsa2048", "sign", "never")
            for repository in repositories:
                gpg("--output", repository / "Release.key", "--export")
                gpg("--output", repository / "InRelease", "--clearsign", repository / "Release")
        finally:
            commands.run("gpgconf", "--homedir", home, "--kill", "gpg-agent")


def _sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
