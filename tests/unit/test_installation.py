import configparser
import hashlib
import io
import re
import time
from urllib.error import HTTPError

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.programs import Finished
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm import installation, packages
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm.packages import explain_failure

REPOSITORY = "https://mirror.example/stable/v1.27"
GPGV = "W: GPG error: {}/deb  InRelease: The following signatures were invalid: EXPKEYSIG 0123456789ABCDEF Builder"
SQV = (
    "W: OpenPGP signature verification failed: {}/deb  InRelease: Sub-process /usr/bin/sqv returned an error code (1), "
    "error message is: Signing key on 0123 is bad: The primary key is not live because: Expired on 2024-01-02T03:04:05Z"
)


class Mirror:
    def __init__(self, root):
        self.root, self.asked, self.files = root, [], {}
        self.publish("one")

    def publish(self, release):
        for name in ("kubeadm", "kubelet"):
            self.files[name] = data = f"{name} {release}".encode()
            self.files[f"{name}.sha256"] = f"{hashlib.sha256(data).hexdigest().upper()}  {name}\r\n".encode()

    def open(self, url, method, timeout):
        self.asked.append(name := url.rpartition("/")[2])
        if name not in self.files:
            raise HTTPError(url, 404, "Not Found", {}, io.BytesIO())
        return io.BytesIO(self.files[name])

    def install(self):
        origin = {"way": "binary", "url": "", "names": ["kubeadm", "kubelet"]}
        return installation.install(self.open, origin, "https://me:hunter2@mirror.test", "/opt/bin", str(self.root))

    def installed(self):
        return {path.name: path.read_text() for path in (self.root / "opt/bin").iterdir()}


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path)


def test_a_program_that_is_there_is_not_downloaded_again(mirror):
    assert mirror.install() == {"changed": True}
    assert (mirror.root / "opt/bin/kubelet").stat().st_mode & 0o777 == 0o755
    mirror.asked.clear()
    assert mirror.install() == {"changed": False}
    assert sorted(mirror.asked) == ["kubeadm.sha256", "kubelet.sha256"]


@pytest.mark.parametrize(("served", "said"), [(b"cut", "does not match kubelet.sha256"), (None, "404")])
def test_no_program_is_replaced_unless_all_arrive(mirror, served, said):
    mirror.install()
    mirror.publish("two")
    del mirror.files["kubelet"]
    mirror.files.update({"kubelet": served} if served else {})
    with pytest.raises(NodenameError, match=said) as raised:
        mirror.install()
    assert "hunter2" not in str(raised.value)
    assert mirror.installed() == {"kubeadm": "kubeadm one", "kubelet": "kubelet one"}


def test_apts_entry_of_another_minor_version_gives_way():
    text = packages.apt_list("# ours\ndeb [signed-by=/k] https://mirror.test/v1.26/deb/ /\n", REPOSITORY)
    assert text == f"# ours\ndeb [signed-by={packages.APT_KEY}] {REPOSITORY}/deb/ /\n"


def test_apts_commands_share_one_wait_for_the_lock(tmp_path, monkeypatch):
    slept, busy = [], Finished(100, "", "E: Could not get lock /var/lib/dpkg/lock-frontend")
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(packages, "attempt", lambda *_: busy)
    monkeypatch.setattr(packages, "run", lambda *_, **__: "")
    monkeypatch.setattr(packages, "download_text", lambda *_: "key")
    with pytest.raises(NodenameError, match="Could not get lock"):
        packages.with_apt(None, Disk(str(tmp_path)), {"url": REPOSITORY, "names": ["kubelet"], "version": "v1.27.1"})
    assert sum(slept) == 120


INI_LINES = ["[kubernetes]", "[mine]", "baseurl=old", "exclude=a\n  b", "# [kubernetes]", "; note", ""]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(INI_LINES)), st.sampled_from(["\n", "\r\n"]))
def test_only_the_settings_of_dnfs_section_kubernetes_change(lines, end):
    def parts(text):
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        return {name: dict(parser[name]) for name in parser.sections()}, re.findall(r"(?m)^[#;][^\r\n]*", text)

    old = end.join(["[first]", *lines])
    new = packages.dnf_repository(old, REPOSITORY)
    (sections, comments), (ours, _) = parts(old), parts(packages.dnf_repository("", REPOSITORY))
    assert parts(new) == ({**sections, **ours}, comments)
    assert packages.dnf_repository(new, REPOSITORY) == new


def test_dnfs_other_repositories_stay():
    mine = "# why\n[mine]\nbaseurl=https://a.test/%20\n"
    text = packages.dnf_repository(f"{mine}[kubernetes]\nbaseurl=old\n", REPOSITORY)
    assert text.startswith(f"{mine}[kubernetes]\nbaseurl = {REPOSITORY}/rpm/\n")
    assert packages.dnf_repository(text, REPOSITORY) == text
    with pytest.raises(NodenameError, match=r"kubernetes\.repo is not an INI file"):
        packages.dnf_repository("baseurl", REPOSITORY)


@pytest.mark.parametrize("warning", [GPGV, SQV])
def test_an_expired_key_is_explained(warning):
    message = explain_failure(f"Failed to update apt cache\n{warning.format(REPOSITORY)}", "apt", REPOSITORY)
    assert message.startswith(f"The signing key of {REPOSITORY} has expired.")
    assert "nodename_kube_source=binary" in message


def test_the_users_own_key_is_theirs_to_replace():
    message = explain_failure(GPGV.format(REPOSITORY), "apt", REPOSITORY, ["/etc/apt/mine.list"])
    assert f"Replace the key that /etc/apt/mine.list names with {REPOSITORY}/deb/Release.key" in message


def test_rpm_keeps_an_expired_key():
    assert "rpm -e gpg-pubkey" in explain_failure(
        "Certificate 0123 invalid: certificate is not alive", "dnf", REPOSITORY
    )


@pytest.mark.parametrize("output", ["no available installation candidate", GPGV.format("https://other.example")])
def test_another_failure_is_passed_on(output):
    message = explain_failure(f"{output}\nN: {REPOSITORY}/deb is fine", "apt", REPOSITORY)
    assert "has expired" not in message
    assert " ".join(output.split()) in message


def test_a_mirrors_password_is_not_shown():
    message = explain_failure(GPGV.format(REPOSITORY), "apt", REPOSITORY.replace("//", "//reader:hunter2@"))
    assert "has expired" in message
    assert "hunter2" not in message
