"""etcd's members and snapshots, and the record of removed Nodes."""

import base64
import hashlib
import json
import multiprocessing
import os
import random

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.provider_id import region_in
from ansible_collections.nodename.kube.plugins.module_utils._kube.removed import recorded
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm import backup
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm.etcd import leaving_members
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.prune.workflow import allowed


def member(name, number, healthy=True):
    return {"ID": str(number), "name": name, "peerURLs": [f"https://10.0.0.{number}:2380"], "healthy": healthy}


def dead_query(*others):
    return {"name": "c", "addresses": ["10.0.0.3"], "others": ["a", "10.0.0.1", "b", "10.0.0.2", *others]}


PAIR = [member("a", 1), member("b", 2)]


@pytest.mark.parametrize("name", ["c", "etcd3", ""])
def test_a_dead_member_is_found_by_its_address(name):
    dead = member(name, 3, healthy=False)
    assert leaving_members([*PAIR, dead], dead_query(), dead=True) == [dead]


@pytest.mark.parametrize("healthy", [True, False])
def test_the_member_of_a_successor_at_the_same_address_stays(healthy):
    assert leaving_members([*PAIR, member("new", 3, healthy)], dead_query("new", "10.0.0.3"), dead=True) == []


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ([*PAIR, member("c", 3)], "is healthy"),
        ([*PAIR, member("c", 4, healthy=False)], "no one etcd member"),
        ([member("a", 1), member("b", 2, healthy=False), member("c", 3, healthy=False)], "lose its quorum"),
    ],
)
def test_a_member_stays_on_evidence_that_conflicts(members, words):
    with pytest.raises(NodenameError, match=words):
        leaving_members(members, dead_query(), dead=True)


@pytest.mark.parametrize(
    ("zone", "region"),
    [
        ("eu-west-1a", "eu-west-1"),
        ("us-gov-west-1b", "us-gov-west-1"),
        ("us-west-2-lax-1a", "us-west-2"),
        ("us-east-1-wl1-bos-wlz-1", "us-east-1"),
        ("", ""),
    ],
)
def test_the_region_of_a_provider_id(zone, region):
    assert region_in(f"aws:///{zone}/i-12345678") == region


@pytest.mark.parametrize(("limit", "nodes", "most"), [("20%", 3, 1), ("20%", 14, 2), ("0", 9, 0), ("7", 3, 7)])
def test_how_many_may_be_pruned(limit, nodes, most):
    assert allowed(limit, nodes) == most


def test_the_record_of_removed_nodes_in_schema_1():
    text = '{"schema": 1, "nodes": [{"name": "w1", "instance_id": "i-12345678", "addresses": ["10.0.0.1"]}]}'
    assert [(node["name"], node["aliases"]) for node, _ in recorded(text)] == [("w1", [])]
    for other in ("", "[]", '{"schema": 2, "nodes": []}', '{"schema": 1, "nodes": [1]}'):
        with pytest.raises(NodenameError, match="not a record"):
            recorded(other)


def snapshot(generator):
    data = bytes(16) + bytes.fromhex("edda0ced") + generator.randbytes(generator.randrange(5000))
    return data + hashlib.sha256(data).digest()


def sent(data, size=700):
    blobs = [base64.b64encode(data[start : start + size]).decode() for start in range(0, len(data), size)]
    return [json.dumps({"result": {"blob": blob}}).encode() + b"\n" for blob in blobs]


def test_a_killed_snapshot_counts_for_nothing_and_is_cleared_away(tmp_path):
    wanted, lines = {"folder": str(tmp_path), "keep": 1, "reason": "upgrade"}, sent(snapshot(random.Random(1)))
    earlier = backup.store(lines, wanted)

    def until_killed():
        yield lines[0]
        os._exit(9)

    process = multiprocessing.get_context("fork").Process(target=backup.store, args=(until_killed(), wanted))
    process.start()
    process.join()
    assert (process.exitcode, list(tmp_path.glob("etcd-*")), len(os.listdir(tmp_path))) == (9, [earlier], 2)
    later = backup.store(lines, wanted)
    assert list(tmp_path.iterdir()) == [later]


def test_whole_snapshots_are_kept_in_rotation_and_damaged_ones_displace_none(tmp_path):
    generator, kept = random.Random(12), []
    (tmp_path / "own.db").write_text("")
    wanted = {"folder": str(tmp_path), "keep": 3, "reason": "upgrade"}
    for _ in range(20):
        data = snapshot(generator)
        path = backup.store(sent(data, generator.randrange(1, 2000)), wanted)
        assert (path.read_bytes(), path.stat().st_mode & 0o777) == (data, 0o600)
        kept = [*kept, path][-3:]
        at = generator.randrange(len(data))
        flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        for lines in (sent(data[:at]), sent(flipped), [*sent(data[:at]), b'{"error": {"message": "stopped"}}']):
            with pytest.raises(ValueError, match=r"checksum|no database|stopped"):
                backup.store(lines, wanted)
        assert set(tmp_path.iterdir()) == {*kept, tmp_path / "own.db"}
