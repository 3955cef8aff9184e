"""Installing with real apt, with a repository whose signing key expires and is then extended."""

import json

import pytest

from tests.cluster.lab import eventually
from tests.cluster.session import own_lab
from tests.cluster.site import Site

HOST = "w1"
REPOSITORY = "http://127.0.0.1:8099/v1.27"
SERVED = "/srv/apt/v1.27/deb"
OUR_KEY, OUR_LIST = "/etc/apt/keyrings/nodename-kubernetes.asc", "/etc/apt/sources.list.d/kubernetes.list"

# A key that was made, and signed the repository, on the first day of 2020, and lasted for a year.
PUBLISH = f"""set -e
mkdir -p {SERVED} /root/package/DEBIAN && cd {SERVED}
cat >/root/package/DEBIAN/control <<END
Package: kubectl
Version: 1.27.1-1.1
Architecture: all
Maintainer: Lab <a@lab.test>
Description: nothing
END
dpkg-deb --build /root/package kubectl.deb
sum() {{ sha256sum $1 | cut -d' ' -f1; }}
{{ cat /root/package/DEBIAN/control; echo Filename: kubectl.deb; echo Size: $(stat -c%s kubectl.deb)
  echo SHA256: $(sum kubectl.deb); }} >Packages
{{ echo Date: $(date -Ru); echo SHA256:; echo " $(sum Packages) $(stat -c%s Packages) Packages"; }} >Release
past="gpg --batch --armor --faked-system-time 20200101T000000!"
$past --passphrase '' --quick-generate-key a@lab.test rsa2048 sign 1y
$past --output InRelease --clearsign Release
gpg --armor --export >/root/expired.key
fingerprint=$(gpg --with-colons --list-keys | awk -F: '$1 == "fpr" {{print $10}}')
gpg --batch --quick-set-expire $fingerprint 1y
gpg --armor --export >/root/extended.key
systemd-run python3 -m http.server --bind 127.0.0.1 --directory /srv/apt 8099
"""


@pytest.fixture(scope="module")
def apt_lab(tmp_path_factory):
    with own_lab(tmp_path_factory, [HOST]) as lab:
        lab.run(HOST, PUBLISH)
        eventually(lambda: lab.run(HOST, f"curl --fail --noproxy '*' {REPOSITORY}/deb/InRelease"), 30)
        yield lab


@pytest.fixture
def host(apt_lab, tmp_path):
    apt_lab.run(HOST, "rm -rf /etc/apt/sources.list.d/* /etc/apt/keyrings /var/lib/apt/lists/*_*")
    return Site(apt_lab, tmp_path, {HOST: {}})


def publish(host, key):
    host.output(HOST, f"cp /root/{key}.key {SERVED}/Release.key")


def install(host):
    origin = {"way": "apt", "url": REPOSITORY, "version": "v1.27.1", "names": ["kubectl"]}
    call = {"operation": "installation.install", "params": {"origin": origin, "secret_url": "", "folder": ""}}
    task = {"nodename.kube.host_programs": call, "register": "done", "changed_when": "done.value.changed | d(false)"}
    path = host.folder / "apt.yml"
    path.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "become": True, "tasks": [task]}]))
    return host.play(path)


def test_an_expired_key_is_explained_and_a_later_run_takes_the_extended_one(host):
    publish(host, "expired")
    install(host).fails(f"The signing key of {REPOSITORY} has expired", "nodename_kube_source=binary")
    publish(host, "extended")
    install(host).ok()
    assert host.output(HOST, f"cmp {OUR_KEY} /root/extended.key && apt-mark showhold") == "kubectl"
    assert install(host).ok().changed == 0


def test_the_users_own_entry_and_key_are_left_alone(host):
    publish(host, "extended")
    entry = f"deb [signed-by=/etc/apt/keyrings/mine.asc] {REPOSITORY}/deb/ /"
    host.output(HOST, f"install -Dm644 /root/expired.key /etc/apt/keyrings/mine.asc && echo '{entry}' >{OUR_LIST}")
    host.output(HOST, "dpkg --purge --force-hold kubectl")
    install(host).fails("has expired", f"Replace the key that {OUR_LIST} names")
    assert host.output(HOST, f"cat {OUR_LIST}; ls /etc/apt/keyrings").splitlines() == [entry, "mine.asc"]


def test_apt_can_read_the_key_under_a_strict_umask(host):
    publish(host, "extended")
    host.output(HOST, "echo 'Defaults umask=0077' >/etc/sudoers.d/umask; dpkg --purge --force-hold kubectl")
    install(host).ok()
    assert host.output(HOST, f"stat -c%a /etc/apt/keyrings {OUR_KEY}").split() == ["755", "644"]


def test_the_hosts_own_update_is_waited_for(host):
    publish(host, "extended")
    busy = "import fcntl, time; fcntl.lockf(lock := open('/var/lib/apt/lists/lock', 'w'), fcntl.LOCK_EX); time.sleep(5)"
    host.output(HOST, f'dpkg --purge --force-hold kubectl; systemd-run python3 -c "{busy}"')
    install(host).ok()
    assert host.output(HOST, "apt-mark showhold") == "kubectl"
