"""etcd's static pod and data folder."""

import random
import stat

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._host import etcd_files
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm.gateway import url_in

ADVERTISED = "- --advertise-client-urls=https://10.0.0.1:2379,https://other:2379\n"


@pytest.mark.parametrize("seed", range(20))
def test_a_flag_has_its_last_value_however_the_yaml_is_written(seed):
    pick = random.Random(seed)
    names = ("name", "data-dir", "wal-data-dir", "data-dir-2")
    given = [(pick.choice(names), "".join(pick.choices("ab/:,=.-", k=5)) + "z") for _ in range(6)]
    command = [f"--{name}={value}" for name, value in given]
    style = pick.choice([None, "'", '"'])
    text = yaml.safe_dump({"command": command}, default_style=style) + "# - --data-dir=/old\n"
    assert {name: etcd_files.flag(text, name) for name in names} == dict.fromkeys(names, "") | dict(given)


@pytest.mark.parametrize(
    ("more", "url"),
    [
        ("- --enable-grpc-gateway=true", "https://10.0.0.1:2379"),
        ("- --listen-client-http-urls=https://0.0.0.0:2382", "https://127.0.0.1:2382"),
        ("- --listen-client-http-urls=unix:///run/etcd,https://[::]:2382", "https://[::1]:2382"),
    ],
)
def test_the_url_is_one_that_speaks_http(more, url):
    assert url_in(ADVERTISED + more) == url


def test_an_etcd_without_its_gateway_is_refused_with_the_remedy():
    with pytest.raises(NodenameError, match="Take --enable-grpc-gateway out"):
        url_in(f"{ADVERTISED}- --enable-grpc-gateway=false")


@pytest.fixture
def host(sandbox):
    host = sandbox.add("cp1").write(paths.ETCD_MANIFEST, "    - --data-dir=/data/etcd/\n")
    for name in ("member/db", "member.old/db", "restored/member/db", ".notes"):
        host.write(f"/data/etcd/{name}", name)
    return host


def left(host):
    return sorted(path.name for path in host.path("/data/etcd").iterdir())


def test_what_a_restore_has_left_is_moved_out_once(host):
    for _ in range(2):
        etcd_files.move_leftovers(Disk(str(host.root)))
    (kept,) = host.path(etcd_files.REPLACED).iterdir()
    assert ((kept / "member.old/db").read_text(), stat.S_IMODE(kept.stat().st_mode)) == ("member.old/db", 0o700)
    assert left(host) == [".notes", "member"]


def test_the_data_that_restores_have_replaced_is_deleted(host):
    host.write(f"{etcd_files.REPLACED}/dated/member/db", "")
    for _ in range(2):
        etcd_files.delete_replaced(Disk(str(host.root)))
    assert (left(host), host.path(etcd_files.REPLACED).exists()) == ([".notes", "member"], False)


def test_other_entries_are_refused_unless_kubeadm_ignores_them(host):
    found = host.inspect().snapshot["etcd_strays"]
    with pytest.raises(NodenameError, match=r"also holds /data/etcd/\.notes, and"):
        etcd_files.require_no_strays(found, ["Swap", "DirAvailable--var-lib-etcd"])
    for ignored in ("all", "DirAvailable--data-etcd"):
        etcd_files.require_no_strays(found, [ignored])
