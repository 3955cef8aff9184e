"""The apt tasks against real apt, with a repository whose signing key expires and is then extended."""

import json

import pytest

from tests.cluster.lab import Lab, eventually, unavailable
from tests.cluster.site import Site
from tests.support.kubernetes import require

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
    reason = unavailable()
    require(not reason, reason)
    with Lab(tmp_path_factory.mktemp("lab"), [HOST]) as lab:
        lab.run(HOST, PUBLISH)
        eventually(lambda: lab.run(HOST, f"curl --fail --noproxy '*' {REPOSITORY}/deb/InRelease"), 30)
        yield lab


@pytest.fixture
def host(apt_lab, tmp_path):
    apt_lab.run(HOST, "rm -f /etc/apt/sources.list.d/* /etc/apt/keyrings/* /var/lib/apt/lists/*_*")
    return Site(apt_lab, tmp_path, {HOST: {}})


def publish(host, key):
    host.output(HOST, f"cp /root/{key}.key {SERVED}/Release.key")


def install(host, check=False):
    play = {
        "hosts": "all",
        "gather_facts": False,
        "check_mode": check,
        "module_defaults": {"ansible.builtin.apt": {"update_cache_retries": 1}},
        "vars": {
            "__programs_names": ["kubectl"],
            "__programs_plan": {"repository": REPOSITORY, "version": "1.27.1", "check": check},
        },
        "tasks": [{"import_role": {"name": "nodename.kube.programs", "tasks_from": "apt"}}],
    }
    path = host.folder / "apt.yml"
    path.write_text(json.dumps([play]))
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
    host.output(HOST, f"cp /root/expired.key /etc/apt/keyrings/mine.asc && echo '{entry}' >{OUR_LIST}")
    run = install(host).fails("has expired", f"Replace the key that {OUR_LIST} names")
    assert run.changed == 0
    assert host.output(HOST, f"cat {OUR_LIST}; ls /etc/apt/keyrings").splitlines() == [entry, "mine.asc"]


def test_a_play_in_check_mode_changes_nothing(host):
    publish(host, "extended")
    install(host, check=True).ok()
    assert host.output(HOST, "find /etc/apt/sources.list.d /etc/apt/keyrings -type f") == ""
