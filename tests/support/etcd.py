"""Debian 13's etcd 3.5, which also runs on Debian 12. `python -m tests.support.etcd` fetches it ahead of a run.

apt gets it from the machine's Debian mirror with sources, lists and a cache of its own, and installs nothing.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.ansible import ROOT
from tests.support.kubernetes import Unavailable, cache_dir, locked, require

SUITE = "trixie"
PACKAGES = ("etcd-server", "etcd-client")
PROGRAMS = ("etcd", "etcdctl", "etcdutl")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# The machine's proxies and the like still hold. Its hooks would act on its own lists and cache.
APT_CONFIG = """\
#clear APT::Update;
APT::Update::Error-Mode "any";
APT::Default-Release "";
Dir::Etc::SourceList "{folder}/sources.list";
Dir::Etc::SourceParts "{folder}/none";
Dir::Etc::Preferences "/dev/null";
Dir::Etc::PreferencesParts "{folder}/none";
Dir::State::Lists "{folder}/lists";
Dir::State::Status "/dev/null";
Dir::Cache "{folder}";
Acquire::Languages "none";
"""


def binaries():
    """The folder with the programs, fetched if need be. Skips the test where that is impossible."""
    try:
        return install()
    except Unavailable as error:
        reason = str(error)
    return require(False, reason)


def install():
    """As `binaries`, for use outside a test: raises Unavailable."""
    folder = cache_dir() / f"etcd-{SUITE}"
    with locked(cache_dir() / f"etcd-{SUITE}.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=cache_dir()) as scratch:
                _fetch(Path(scratch)).rename(folder)
    return folder


def restore_steps():
    """The commands with which the manual stops, restores and starts a control plane."""
    stop, restore, start = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/etcd.md").read_text())
    return stop, restore, start


def _fetch(scratch):
    for name in ("none", "lists/partial"):
        (scratch / name).mkdir(parents=True)
    (scratch / "sources.list").write_text(f"deb [signed-by={KEYRING}] {_mirror()} {SUITE} main\n")
    (scratch / "apt.conf").write_text(APT_CONFIG.format(folder=scratch))
    for action in (["update"], ["download", *PACKAGES]):
        _run("apt-get", "-qq", "--config-file", scratch / "apt.conf", *action, cwd=scratch)
    for package in scratch.glob("*.deb"):
        _run("dpkg-deb", "--extract", package, scratch / "root")
    programs = scratch / "root/usr/bin"
    if missing := [name for name in PROGRAMS if not (programs / name).exists()]:
        raise Unavailable(f"the etcd packages of Debian {SUITE} lack {', '.join(missing)}")
    return programs


def _mirror():
    mirrors = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Identifier: Packages")
    if not mirrors.strip():
        raise Unavailable("etcd comes from a Debian mirror, and apt knows none: add one, and run `apt-get update`")
    return mirrors.split()[0]


def _run(*argv, cwd=None):
    if not shutil.which(argv[0]):
        raise Unavailable(f"etcd comes from Debian's packages, and this machine has no {argv[0]}")
    done = subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"{argv[0]} could not get Debian {SUITE}'s etcd: {done.stderr.strip()[-500:]}")
    return done.stdout


if __name__ == "__main__":
    try:
        print(install())
    except Unavailable as error:
        sys.exit(str(error))
