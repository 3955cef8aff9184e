"""Ask a download site or a package repository whether it has Kubernetes' programs. Nothing is written."""

from __future__ import annotations

import contextlib
import gzip
import http.client
import importlib
import re
from typing import IO, Callable, Iterator, NamedTuple, TypedDict
from urllib.error import HTTPError
from xml.etree import ElementTree

from .._core.errors import NodenameError
from .._core.files import Files
from .._core.remote import remote
from .._core.secrets import hidden
from .._core.wait import retry
from .._host.disk import Disk

MAX_INDEX_BYTES = 64 * 1024 * 1024
_MAX_TEXT_BYTES = 256 * 1024
_LOOK_SECONDS, _DOWNLOAD_SECONDS = 20, 60
_NO_ANSWER = (OSError, ValueError, http.client.HTTPException)
_PAUSES = (1, 2)
_DEBIAN_NAMES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}
_CONFIGS = {
    "apt": ("/etc/apt/apt.conf", "/etc/apt/apt.conf.d/*", "/etc/apt/auth.conf", "/etc/apt/auth.conf.d/*"),
    "dnf": ("/etc/dnf/dnf.conf", "/etc/yum.conf"),
}
_OWN_ACCESS = re.compile(r"^[^#/\n]*(proxy|Acquire::https|machine\s|ssl|username)", re.IGNORECASE | re.MULTILINE)

# Takes a URL, a method and the seconds for which the server may be silent, and raises as urllib does.
Opener = Callable[[str, str, int], IO[bytes]]


class Origin(TypedDict):
    """`way` is binary, apt or dnf, and `machine` is as uname has it."""

    way: str
    url: str
    version: str
    machine: str
    names: list[str]


class Package(NamedTuple):
    name: str
    version: str
    architecture: str


class Unreadable(NodenameError):
    """A file did not arrive. `status` is HTTP's, or 0 if there was no answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Undecided(NodenameError):
    """Only the package manager itself can tell."""


def _fetch(opener: Opener, url: str, path: str, method: str = "GET", limit: int = MAX_INDEX_BYTES) -> bytes:
    """No message holds the URL, which may have a password."""

    def once() -> bytes:
        try:
            with opener(f"{url}/{path}", method, _LOOK_SECONDS) as answer:
                return answer.read(limit)
        except HTTPError as error:
            raise Unreadable(f"{path} gave HTTP {error.code}", error.code) from None
        except _NO_ANSWER as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, FileNotFoundError):
                raise Unreadable(f"{path} does not exist", 404) from None
            raise Unreadable(f"{path} cannot be fetched ({reason})") from None

    return retry(once, lambda error: getattr(error, "status", None) in (0, 429, 500, 502, 503, 504), _PAUSES)


@contextlib.contextmanager
def downloading(opener: Opener, url: str) -> Iterator[IO[bytes]]:
    try:
        with opener(url, "GET", _DOWNLOAD_SECONDS) as answer:
            yield answer
    except _NO_ANSWER as error:
        raise NodenameError(hidden(f"cannot download {url}: {error}.")) from None


def download_text(opener: Opener, url: str) -> str:
    with downloading(opener, url) as answer:
        return answer.read(_MAX_TEXT_BYTES).decode("utf-8", "replace")


def _require_file(opener: Opener, url: str, path: str) -> None:
    """Some mirrors answer only GET."""
    try:
        _fetch(opener, url, path, "HEAD", limit=1)
    except Unreadable as error:
        if not error.status:
            raise
        _fetch(opener, url, path, limit=1)


def _unpacked(path: str, data: bytes) -> bytes:
    try:
        if data.startswith(b"\x1f\x8b"):
            return gzip.decompress(data)
        # Python can be built without these.
        for magic, module in ((b"\xfd7zXZ", "lzma"), (b"BZh", "bz2"), (b"\x28\xb5\x2f\xfd", "compression.zstd")):
            if data.startswith(magic):
                return bytes(importlib.import_module(module).decompress(data))
    except ImportError:
        raise Undecided(f"the host's Python cannot unpack {path}") from None
    except Exception as error:  # each format has errors of its own
        raise Unreadable(f"{path} is damaged ({error})") from None
    return data


def deb_packages(index: str) -> Iterator[Package]:
    for entry in re.split(r"\n\s*\n", index):
        fields = dict(re.findall(r"^(Package|Version|Architecture): *(\S+)", entry, re.MULTILINE))
        if len(fields) == len(Package._fields):
            yield Package(fields["Package"], fields["Version"].rpartition("-")[0], fields["Architecture"])


def _apt_packages(opener: Opener, url: str) -> list[Package]:
    errors = []
    for path in ("deb/Packages", "deb/Packages.gz", "deb/Packages.xz", "deb/Packages.bz2"):
        try:
            return list(deb_packages(_unpacked(path, _fetch(opener, url, path)).decode("utf-8", "replace")))
        except Unreadable as error:
            errors.append(error)
            if not error.status:
                break
    raise errors[0]


def _xml(opener: Opener, url: str, path: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(_unpacked(path, _fetch(opener, url, path)))
    except ElementTree.ParseError:
        raise Unreadable(f"{path} is not XML") from None


def _dnf_packages(opener: Opener, url: str) -> list[Package]:
    location = _xml(opener, url, "rpm/repodata/repomd.xml").find("{*}data[@type='primary']/{*}location")
    if location is None:
        raise Unreadable("rpm/repodata/repomd.xml names no list of packages")
    return [
        Package(each.findtext("{*}name", ""), version.get("ver", ""), each.findtext("{*}arch", ""))
        for each in _xml(opener, url, f"rpm/{location.get('href')}").iterfind("{*}package")
        for version in each.iterfind("{*}version")
    ]


def _has_own_access(files: Files, way: str) -> bool:
    """Whether the package manager has a proxy, a password or TLS settings, and so may get where Python does not."""
    try:
        return any(_OWN_ACCESS.search(files.read(path) or "") for each in _CONFIGS[way] for path in files.glob(each))
    except (OSError, ValueError):
        return True


def _require_packages(origin: Origin, opener: Opener, files: Files) -> None:
    way, machine, wanted = origin["way"], origin["machine"], origin["version"].lstrip("v")
    try:
        packages = (_apt_packages if way == "apt" else _dnf_packages)(opener, origin["url"])
    except Unreadable as error:
        if _has_own_access(files, way):
            raise Undecided(f"{error}, but {way} has its own proxy or credentials") from None
        raise
    fitting = (machine, _DEBIAN_NAMES.get(machine), "all", "noarch")
    for name in origin["names"]:
        versions = {each.version for each in packages if each.name == name and each.architecture in fitting}
        if wanted not in versions:
            newest = max(versions, key=lambda version: [int(n) for n in re.findall(r"\d+", version)], default="")
            instead = f"its newest is {newest}" if newest else "it has no other version either"
            raise NodenameError(f"it has no {name} {wanted} for {machine}, and {instead}")


def look(origin: Origin, opener: Opener, files: Files) -> dict[str, str]:
    """Why the programs are `missing`, or why that is `unchecked`. Both are empty if they can be had."""
    try:
        if origin["way"] == "binary":
            for path in (name + ending for name in origin["names"] for ending in ("", ".sha256")):
                _require_file(opener, origin["url"], path)
        else:
            _require_packages(origin, opener, files)
    except Undecided as error:
        return {"missing": "", "unchecked": str(error)}
    except NodenameError as error:
        return {"missing": str(error), "unchecked": ""}
    return {"missing": "", "unchecked": ""}


def concealed(origin: Origin) -> tuple[Origin, str]:
    """Only a URL with a password travels as a secret, as ansible-core 2.22 masks a secret in all later output."""
    url = hidden(origin["url"])
    return {**origin, "url": url}, "" if url == origin["url"] else origin["url"]


def revealed(origin: Origin, secret_url: str) -> Origin:
    return {**origin, "url": secret_url or origin["url"]}


@remote("host_programs", secrets=["secret_url"])
def look_at(opener: Opener, origin: Origin, secret_url: str) -> dict[str, str]:
    return look(revealed(origin, secret_url), opener, Disk())
