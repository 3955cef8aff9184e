"""Make a test host look like Amazon Linux, with a signed rpm repository of the lab's programs on its loopback."""

from tests.cluster.lab import downloads, eventually
from tests.support.kubernetes import NEW, OLD, TOOLS

PACKAGE_URL = "http://127.0.0.1:8099"
_OS_RELEASE = """\
NAME="Amazon Linux"
VERSION="2023"
ID="amzn"
ID_LIKE="fedora"
VERSION_ID="2023"
"""
# rpm TOOL VERSION DEB: an rpm with the files of the deb, but for the place of the kubelet's settings.
_FUNCTIONS = r"""set -e
gpg --batch --passphrase '' --quick-generate-key a@lab.test rsa2048 sign never
rpm_of() {
  local root=/root/tree/$1-$2 served=/srv/rpm/v${2%.*}/rpm
  mkdir -p $root $served
  dpkg-deb --extract $3 $root
  [[ ! -d $root/etc ]] || mv $root/etc/default $root/etc/sysconfig
  find $root -name '*.conf' -exec sed -i s,/etc/default,/etc/sysconfig, {} +
  { printf '%s\n' "Name: $1" "Version: $2" 'Release: 150500.1.1' 'Summary: lab' 'License: none' 'AutoReqProv: no'
    printf '%s\n' %description lab %files
    find $root -type f -printf '/%P\n' | sed 's,^/etc,%config(noreplace) &,'; } >$root.spec
  rpmbuild -bb --buildroot $root -D "_rpmdir $served" -D '_binary_payload w0.ufdio' -D '_build_id_links none' $root.spec
}
"""
_PUBLISH = """
rpmsign --addsign -D '_gpg_name a@lab.test' -D '__gpg /usr/bin/gpg' /srv/rpm/*/rpm/*/*.rpm
for served in /srv/rpm/*/rpm; do
  createrepo_c $served
  gpg --armor --export >$served/repodata/repomd.xml.key
done
mkdir -p /etc/yum.repos.d /etc/dnf/vars
echo 2023 >/etc/dnf/vars/releasever
printf '%s\\n' [Service] 'ExecStart=python3 -m http.server -b 127.0.0.1 -d /srv/rpm 8099' \\
  [Install] WantedBy=multi-user.target >/etc/systemd/system/repository.service
systemctl enable --now repository
"""


def convert(lab, host):
    lab.run(host, "rm /etc/os-release /etc/debian_version; cat >/etc/os-release", stdin=_OS_RELEASE)
    builds = [
        f"rpm_of {tool} {version[1:]} /opt/lab/downloads/{downloads.deb_path(version, tool)}"
        for version in (OLD, NEW)
        for tool in TOOLS
    ]
    lab.run(host, "\n".join([_FUNCTIONS, *builds, _PUBLISH]))
    eventually(lambda: lab.run(host, f"curl --fail {PACKAGE_URL}"), 30)


def assert_held_at(site, host, version):
    """Even with a newer release in its repository, a plain update leaves the packages alone."""
    repository, query = "/etc/yum.repos.d/kubernetes.repo", f"rpm -q --qf '%{{version}} ' {' '.join(TOOLS)}"
    newer = f"--setopt=kubernetes.baseurl={PACKAGE_URL}/{NEW.rpartition('.')[0]}/rpm"
    site.lab.run(host, f"dnf upgrade -y --refresh {newer}")
    assert site.output(host, query).split() == [version[1:]] * len(TOOLS)
    assert "exclude" in site.output(host, f"cat {repository}")
