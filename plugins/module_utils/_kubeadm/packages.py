"""Install Kubernetes' programs with apt or dnf, and keep an ordinary update from replacing them."""

from __future__ import annotations

import configparser
import os
import re
from typing import Iterator, Mapping, Sequence

from .._core.errors import NodenameError
from .._core.paths import TOOLS
from .._core.programs import Finished, attempt, output_tail, run
from .._core.secrets import hidden
from .._core.wait import wait_until
from .._host.disk import Disk
from .._host.writer import current_text
from .origins import Opener, Origin, download_text

APT_KEY = "/etc/apt/keyrings/nodename-kubernetes.asc"
# The files that Kubernetes' own instructions create.
APT_LIST = "/etc/apt/sources.list.d/kubernetes.list"
DNF_REPOSITORY = "/etc/yum.repos.d/kubernetes.repo"
_APT_SOURCES = ("/etc/apt/*.list", "/etc/apt/sources.list.d/*.list", "/etc/apt/sources.list.d/*.sources")
_TIMEOUT = 1800
# A new instance is often busy with its own updates. These two minutes are for all of one installation's commands.
_LOCK_PAUSES = (2,) * 60
_UNATTENDED = {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C"}
# As gpgv, sqv and rpm put it.
_EXPIRED_KEY = re.compile(r"EXPKEYSIG|KEYEXPIRED|Expired on|is not a?live")


def explain_failure(output: str, way: str, repository: str, own_sources: Sequence[str] = ()) -> str:
    """Why the packages were not installed. `own_sources` are the user's files that list the repository."""
    said = output_tail(output)
    expired = [line for line in output.splitlines() if _EXPIRED_KEY.search(line)]
    # apt reports on every repository, and names it on the same line, without the credentials.
    place = repository.partition("://")[2].rpartition("@")[2]
    if not any(way == "dnf" or f"{place}/deb" in line for line in expired):
        return hidden(f"{way} could not install the packages from {repository}: {said}")
    if way == "dnf":
        first = "rpm keeps a key once it is imported: remove it with `rpm -e gpg-pubkey-ID` and run again. "
    elif own_sources:
        first = f"Replace the key that {', '.join(own_sources)} names with {repository}/deb/Release.key. "
    else:
        first = ""
    lead = "If the published key has expired too," if first else "It was fetched just now, so"
    return hidden(
        f"The signing key of {repository} has expired. {first}{lead} set nodename_kube_source=binary, or point "
        f"nodename_package_url at a mirror with a valid key. {way} said: {said}"
    )


def apt_list(text: str, repository: str) -> str:
    """The entry of another minor version gives way, and every other line stays."""
    others = [line for line in text.splitlines() if not re.match(r"deb .*/v1\.\d+/deb/? /", line)]
    return "\n".join([*others, f"deb [signed-by={APT_KEY}] {repository}/deb/ /", ""])


def dnf_repository(text: str, repository: str) -> str:
    """The settings of the section `kubernetes` give way. Every comment and every other section stays."""
    try:
        configparser.RawConfigParser(strict=False).read_string(text)
    except configparser.Error:
        raise NodenameError(f"{DNF_REPOSITORY} is not an INI file. Correct it or delete it.") from None
    ours = (
        f"[kubernetes]\nbaseurl = {repository}/rpm/\nexclude = {' '.join(sorted(TOOLS))}\ngpgcheck = 1\n"
        f"gpgkey = {repository}/rpm/repodata/repomd.xml.key\nname = Kubernetes\n"
    )
    kept, inside = [], False
    for line in text.splitlines():
        if line.startswith("["):
            inside = line.startswith("[kubernetes]")
        if not inside or line.strip()[:1] in ("", "#", ";"):
            kept.append(f"{line}\n")
        elif ours not in kept:
            kept.append(ours)
    return "".join(kept if ours in kept else [*kept, ours])


def _write(disk: Disk, texts: Mapping[str, str]) -> bool:
    new = {path: text for path, text in texts.items() if current_text(disk, path) != text}
    disk.write(new)
    return bool(new)


def _apt_sources_with(disk: Disk, words: str) -> list[str]:
    entry = re.compile(rf"^[^#\n]*{re.escape(words)}", re.MULTILINE)
    paths = [path for pattern in _APT_SOURCES for path in disk.glob(pattern)]
    return [path for path in paths if entry.search(current_text(disk, path) or "")]


def _when_free(pauses: Iterator[float], *argv: str) -> Finished:
    """apt itself waits only for dpkg's lock, and dpkg for none."""
    return wait_until(
        lambda: attempt(argv, _TIMEOUT, _UNATTENDED),
        lambda done: not (done.code and re.search("Could not get lock|lock was locked", done.errors)),
        pauses,
    )


def with_apt(opener: Opener, disk: Disk, origin: Origin) -> bool:
    """Whether anything changed. A second entry for the repository would break apt, so the user's own is kept."""
    repository, names = origin["url"], origin["names"]
    listing, using_our_key = _apt_sources_with(disk, f"{repository}/deb"), _apt_sources_with(disk, APT_KEY)
    texts = {} if listing else {APT_LIST: apt_list(current_text(disk, APT_LIST) or "", repository)}
    if using_our_key or not listing:  # the key's life is extended from time to time
        texts[APT_KEY] = download_text(opener, f"{repository}/deb/Release.key")
        if not os.path.isdir(folder := os.path.dirname(disk.locate(APT_KEY))):
            os.makedirs(folder)
            os.chmod(folder, 0o755)  # whatever root's umask, as apt checks signatures under a user of its own
    wrote = _write(disk, texts)
    query = ["dpkg-query", "--show", "--showformat=${Version} ${Status}\n", *names]
    before = run(query, check=False)
    pauses = iter(_LOCK_PAUSES)
    # A reboot may have cut an earlier attempt short, and another repository's failure is not ours.
    _when_free(pauses, "dpkg", "--force-confold", "--configure", "--pending")
    updated = _when_free(pauses, "apt-get", "update", "--option=Acquire::Retries=3")
    options = [
        "--yes",
        "--allow-change-held-packages",
        "--allow-downgrades",
        "--option=Dpkg::Options::=--force-confold",
    ]
    packages = [f"{name}={origin['version'].lstrip('v')}-*" for name in names]
    done = _when_free(pauses, "apt-get", "install", *options, *packages)
    if done.code:
        own = [path for path in listing if path not in using_our_key]
        raise NodenameError(explain_failure(updated.errors + done.errors, "apt", repository, own))
    held = _when_free(pauses, "apt-mark", "hold", *names)
    if held.code:
        raise NodenameError(f"apt-mark could not hold the packages: {output_tail(held.errors)}")
    return wrote or run(query, check=False) != before


def with_dnf(disk: Disk, origin: Origin) -> bool:
    """Whether anything changed."""
    repository, names = origin["url"], origin["names"]
    wrote = _write(disk, {DNF_REPOSITORY: dnf_repository(current_text(disk, DNF_REPOSITORY) or "", repository)})
    before = run(["rpm", "--query", *names], check=False)
    options = ["--assumeyes", "--refresh", "--setopt=disable_excludes=kubernetes"]
    packages = [f"{name}-{origin['version'].lstrip('v')}" for name in names]
    done = attempt(["dnf", "install", *options, *packages], _TIMEOUT, _UNATTENDED)
    if done.code:
        raise NodenameError(explain_failure(done.errors, "dnf", repository))
    return wrote or run(["rpm", "--query", *names], check=False) != before
