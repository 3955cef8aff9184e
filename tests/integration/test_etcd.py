"""Members, snapshots and the manual's restore, against real etcd processes."""

import json
import os
import subprocess

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm import backup, etcd, gateway
from tests.cluster.lab.waiting import eventually
from tests.support.apiserver import free_ports
from tests.support.etcd import restore_steps
from tests.support.etcd_members import Members

CP3 = {"name": "cp3", "addresses": ["127.0.0.3"], "others": ["cp1", "cp2"]}


@pytest.fixture
def members(request, tmp_path, monkeypatch):
    with Members(tmp_path, getattr(request, "param", 3)) as made:
        monkeypatch.setattr(paths, "PKI", str(made.pki))
        monkeypatch.setattr(paths, "ETCD_MANIFEST", str(made.manifest))
        yield made


def listed():
    return etcd.list_members()["members"]


def healthy():
    return {each["name"]: each["healthy"] for each in listed()}


def alarm(action, kind):
    gateway.call(f"{gateway.local_url()}/v3/maintenance/alarm", {"action": action, "alarm": kind, "memberID": "1"})


def in_folder(members):
    return {"folder": str(members.folder / "snapshots"), "keep": 1, "reason": "test"}


def test_an_alarm_is_named_and_lack_of_space_costs_no_vote(members):
    members.start()
    alarm("ACTIVATE", "CORRUPT")
    eventually(lambda: not any(healthy().values()), 10, interval=0.1)
    with pytest.raises(NodenameError, match=r"quorum.*cp2: ALARM CORRUPT.*`etcdctl alarm list`"):
        etcd.leaving_members(listed(), CP3, dead=False)
    with pytest.raises(NodenameError, match=r"cp3 at .* answers, so its machine is not gone"):
        etcd.leaving_members(listed(), CP3, dead=True)

    alarm("DEACTIVATE", "CORRUPT")
    alarm("ACTIVATE", "NOSPACE")
    with pytest.raises(gateway.Refused, match=r"ALARM NOSPACE \(HTTP 503\)"):
        gateway.call(f"{gateway.local_url()}/health")
    members.stop("cp3")
    eventually(lambda: healthy() == {"cp1": True, "cp2": True, "cp3": False}, 30, interval=0.1)
    with pytest.raises(NodenameError, match=r"cp3 at .* is not the one that was checked"):
        etcd.remove_member(CP3, True, in_folder(members), [each["ID"] for each in listed() if each["name"] != "cp3"])
    assert etcd.remove_member(CP3, True, in_folder(members), [each["ID"] for each in listed()])["changed"]
    assert healthy() == {"cp1": True, "cp2": True}


def test_http_may_have_a_port_of_its_own(members):
    (port,) = free_ports(1)
    members.start(lambda host: [f"--listen-client-http-urls=https://{host}:{port}"])
    assert healthy() == dict.fromkeys(members.hosts, True)
    assert os.path.getsize(backup.save(in_folder(members))["snapshot"])
    with pytest.raises(gateway.Refused, match=r"etcdserver: .*member.* \(HTTP \d+\)"):
        gateway.call(f"{gateway.local_url()}/v3/cluster/member/promote", {"ID": "5"})


def test_a_member_whose_http_is_out_of_reach_is_not_taken_for_dead(members):
    ports = dict(zip(members.hosts.values(), free_ports(3)))
    members.start(lambda host: [f"--listen-client-http-urls=https://127.0.0.1:{ports[host]}"])
    assert healthy() == {"cp1": True, "cp2": False, "cp3": False}
    with pytest.raises(NodenameError, match="answers, so its machine is not gone"):
        etcd.leaving_members(listed(), CP3, dead=True)
    with pytest.raises(NodenameError, match=r"cp2: .* speaks no HTTP.*--listen-client-http-urls"):
        etcd.leaving_members(listed(), CP3, dead=False)


def follow(members, step, **variables):
    """Whether a step of the manual succeeds below the members' folder, in a shell that has to outlive it."""
    text = step.replace("/etc/", f"{members.folder}/etc/").replace("/var/", f"{members.folder}/var/")
    script = f'pgrep() {{ [ -n "${{RUNNING-}}" ]; }}; systemctl() {{ :; }}\n{text}echo "status $?"'
    env = {"PATH": f"{members.bin}:{os.defpath}", **variables}
    done = subprocess.run(["bash"], input=script, env=env, capture_output=True, text=True, check=True)
    word, status = done.stdout.split()[-2:]
    assert word == "status", done.stdout
    return status == "0"


@pytest.mark.parametrize("members", [1], indirect=True)
def test_the_restore_works_twice_and_starts_nothing_after_an_error(members):
    stop, restore, start = restore_steps()
    members.start()
    members.etcdctl("put", "key", "before")
    given = {"SNAPSHOT": backup.save(in_folder(members))["snapshot"], "MEMBERS": members.initial}
    for revision in (1000, 2000):
        members.etcdctl("put", "key", "after")
        members.stop("cp1")
        given["REVISION"] = str(revision)
        assert not follow(members, restore, **given)
        assert [follow(members, step, **given) for step in (stop, stop, start, restore)] == [True, True, False, True]
        for wrong in ({"SNAPSHOT": "missing"}, {"MEMBERS": ""}, {"REVISION": ""}, {"REVISION": "1"}, {"RUNNING": "1"}):
            assert [follow(members, step, **given | wrong) for step in (restore, start)] == [False, False], wrong
        assert not members.manifest.exists()
        assert [follow(members, step, **given) for step in (restore, start)] == [True, True]
        assert (members.manifest.exists(), os.listdir(members.data())) == (True, ["member"])
        members.start()
        assert members.etcdctl("get", "key").split() == ["key", "before"]
        assert json.loads(members.etcdctl("get", "key", "--write-out=json"))["header"]["revision"] == revision
    assert len(list(members.folder.glob("var/lib/etcd-replaced/*/member"))) == 4
