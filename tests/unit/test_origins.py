"""Whether the programs can be had, asked with the module's own client of a mirror that is a folder."""

import gzip
import io
import lzma
from urllib.error import HTTPError, URLError

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm import origins
from ansible_collections.nodename.kube.plugins.modules.host_programs import opener

FOUND = {"missing": "", "unchecked": ""}
DEBS = "".join(
    f"Package: kubeadm\nVersion: {version}-1.1\nArchitecture: {architecture}\n\n"
    for version, architecture in (("1.34.9", "amd64"), ("1.34.10", "amd64"), ("1.34.11", "arm64"))
).encode()
REPOMD = b"""<repomd xmlns="http://linux.duke.edu/metadata/repo">
<data type="other"><location href="repodata/other.xml.gz"/></data>
<data type="primary"><location href="repodata/primary.xml.gz"/></data></repomd>"""
RPMS = b"""<metadata xmlns="http://linux.duke.edu/metadata/common"><package type="rpm">
<name>kubeadm</name><arch>x86_64</arch><version epoch="0" ver="1.34.10" rel="150500.1.1"/></package></metadata>"""


@pytest.fixture
def look(tmp_path, monkeypatch):
    """The host's own files go under `host/`."""
    monkeypatch.setattr(origins, "_PAUSES", (0,))

    def ask(way, files, version="v1.34.10", client=opener):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data)
        origin = {"way": way, "url": tmp_path.as_uri(), "version": version, "machine": "x86_64", "names": ["kubeadm"]}
        return origins.look(origin, client, Disk(str(tmp_path / "host")))

    return ask


def test_a_binary_needs_its_checksum_too(look):
    assert look("binary", {"kubeadm": b"x"})["missing"] == "kubeadm.sha256 does not exist"
    assert look("binary", {"kubeadm.sha256": b"x"}) == FOUND


def test_a_mirror_may_refuse_head_and_fail_once(look):
    failures = [URLError("reset")]

    def client(url, method, timeout):
        if failures:
            raise failures.pop()
        if method == "HEAD":
            raise HTTPError(url, 405, "", None, None)
        return io.BytesIO(b"x")

    assert look("binary", {}, client=client) == FOUND


@pytest.mark.parametrize(
    ("way", "files"),
    [
        ("apt", {"deb/Packages": DEBS}),
        ("apt", {"deb/Packages.gz": gzip.compress(DEBS)}),
        ("apt", {"deb/Packages.xz": lzma.compress(DEBS)}),
        ("dnf", {"rpm/repodata/repomd.xml": REPOMD, "rpm/repodata/primary.xml.gz": gzip.compress(RPMS)}),
    ],
)
def test_a_repository_must_list_the_version_for_the_hosts_architecture(look, way, files):
    assert look(way, files) == FOUND
    for version in ("1.34.1", "1.34.11"):
        missing = look(way, {}, f"v{version}")["missing"]
        assert missing == f"it has no kubeadm {version} for x86_64, and its newest is 1.34.10"


def test_a_repository_out_of_reach_is_missing_unless_apt_has_its_own_way_there(look):
    config, proxy = "host/etc/apt/apt.conf.d/90own", b'Acquire::http::Proxy "http://proxy.invalid";\n'
    assert look("apt", {config: b"// " + proxy})["missing"] == "deb/Packages does not exist"
    found = look("apt", {config: proxy})
    assert (found["missing"], "apt has its own proxy" in found["unchecked"]) == ("", True)


def test_a_damaged_index_is_no_crash(look):
    assert "is not XML" in look("dnf", {"rpm/repodata/repomd.xml": b"<html"})["missing"]
    assert "is damaged" in look("apt", {"deb/Packages": lzma.compress(DEBS)[:30]})["missing"]


@pytest.mark.parametrize("secret_url", ["", "https://me:s3cret@mirror.test"])
def test_a_url_with_a_password_takes_the_place_of_the_one_that_is_shown(secret_url):
    asked = []

    def client(url, method, timeout):
        asked.append(url)
        return io.BytesIO(b"x")

    origin = {"way": "binary", "url": "https://mirror.test", "names": ["kubeadm"]}
    assert origins.look_at(client, origin, secret_url) == FOUND
    assert asked[0] == f"{secret_url or origin['url']}/kubeadm"
