import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import layouts
from tests.support.kubernetes import require
from tests.support.layouts import DEB_ENV, lay
from tests.support.sandbox import Sandbox
from tests.support.steps import flags

TOKEN, KEY = "abcdef.0123456789abcdef", "5e" * 32
JOIN = "/etc/kubernetes/kubeadm-join.yaml"
PROXY = "/var/lib/kube-proxy/config.conf"
NOBODY = 65534


def interpreter(path, script):
    path.write_text(f'#!/bin/sh\n{script} "$@"\n')
    path.chmod(0o755)
    return str(path)


def test_check_then_write_then_nothing(sandbox):
    sandbox.vars.update(
        nodename_api_endpoint="api.example",
        nodename_join_token=TOKEN,
        nodename_ca_cert_hash="ab" * 32,
        nodename_certificate_key=KEY,
        nodename_kube_proxy="host",
        nodename_cluster_dns="10.0.0.1,10.0.0.2,fd00::3,10.0.0.4",
    )
    hosts = [sandbox.add(name, "kube_control_plane") for name in ("cp1", "cp2")]
    log = sandbox.folder / "executions"
    for host in hosts:
        lay(host, layouts.deb(), {DEB_ENV: "HTTPS_PROXY=http://me:s3cret@proxy\nKUBELET_EXTRA_ARGS=--v=2\n"})
        script = f"echo {host.name} >>{shlex.quote(str(log))}; exec {shlex.quote(sys.executable)}"
        host.vars["ansible_python_interpreter"] = interpreter(sandbox.folder / f"python-{host.name}", script)
    second, before = hosts[1], sandbox.files()
    line = f'KUBELET_EXTRA_ARGS="--v=2 --hostname-override={second.ec2_name} --provider-id={second.provider_id} '

    def play(*args):
        """The run, and the number of remote executions on each host."""
        log.write_text("")
        run = sandbox.play("configure", "--diff", "-vvv", *args).ok()
        assert [secret for secret in (TOKEN, KEY, "s3cret") if secret in run.output] == []
        return run, [log.read_text().split().count(host.name) for host in hosts]

    check, _ = play("--check")
    check.says("-KUBELET_EXTRA_ARGS=--v=2", f"+{line}", f"+hostnameOverride: {second.ec2_name}", "never ask 10.0.0.4")
    assert sandbox.files() == before

    first, executions = play()
    assert (first.changed, check.changed, executions) == (6, 6, [5, 5])
    assert second.read(DEB_ENV).startswith(f"HTTPS_PROXY=http://me:s3cret@proxy\n{line}")
    assert (TOKEN in second.read(JOIN), KEY in second.read(JOIN)) == (True, True)
    assert second.path(JOIN).stat().st_mode & 0o777 == 0o600

    written = sandbox.files()
    again, executions = play()
    assert (again.changed, executions) == (0, [1, 1])
    assert sandbox.files() == written


def test_bad_hosts_are_all_named_before_any_host_is_written(sandbox):
    sandbox.add("good")
    sandbox.add("custom").write(layouts.UNIT, "[Service]\nExecStart=/opt/start-kubelet\n")
    lay(sandbox.add("eks", nodename_strategy="short"), layouts.al2())
    sandbox.add("dns", nodename_cluster_dns="10.96.0.10,dns.example")
    sandbox.add("named", nodename_kubeadm_overrides={"KubeProxyConfiguration": {"hostnameOverride": "a"}})
    sandbox.add("number", kube_version=1.30)
    sandbox.add("proxy", nodename_kube_proxy="host").write(PROXY, "mode: [\n")
    before = sandbox.files()
    sandbox.play("configure", nodename_serial=1).fails(
        "custom: unknown kubelet layout",
        "eks: its EKS IAM identity can register only",
        "dns: nodename_cluster_dns",
        "named: nodename_kubeadm_overrides sets hostnameOverride",
        "number: kube_version is '1.3', which YAML read as a number",
        f"proxy: {PROXY} is not valid YAML",
    )
    assert sandbox.files() == before


def test_the_batch_size_may_come_from_the_inventory_and_is_checked_first(sandbox):
    hosts = [sandbox.add(f"w{number}", nodename_serial="1, 100 %") for number in range(3)]
    hosts[0].vars["nodename_serial"] = 2
    sandbox.add("typo", nodename_serial="half")
    sandbox.play("configure").fails("typo: nodename_serial is 'half'", "is 2 for w0 but 1,100% for w1, w2")
    assert not any(sandbox.files().values())

    del sandbox.hosts["typo"], hosts[0].vars["nodename_serial"]
    assert sandbox.play("configure").ok().output.count("PLAY [Configure the hosts in batches]") == 2


def test_text_from_a_host_never_runs(sandbox):
    canary = sandbox.folder / "canary"
    trap = f"{{{{lookup('pipe','touch {canary}')}}}}$(touch {canary})`touch {canary}`{{%if%}}"
    host = sandbox.add("w", nodename_kube_proxy="host")
    lay(host, {DEB_ENV: f'# {trap}\nKUBELET_EXTRA_ARGS=--x="{trap}"\n', PROXY: f"mode: {json.dumps(trap)}\n"})
    host.write("/etc/hostname", trap)
    host.instance.local_hostname += f' {trap}" --evil\n--evil'
    sandbox.play("configure", "--diff", "-v").ok()
    assert (flags(host, "x"), flags(host, "hostname-override"), flags(host, "evil")) == ([trap], [host.ec2_name], [])
    assert trap in host.read(PROXY)

    host.vars["nodename_strategy"] = "local_hostname"
    host.instance.local_hostname = re.sub(r"\s", "${IFS}", trap)
    before = host.files()
    sandbox.play("configure").fails("w: ")
    assert host.files() == before
    assert not canary.exists()


@pytest.mark.parametrize(("role", "path"), [("kubelet", DEB_ENV), ("kubeadm", JOIN), ("kube_proxy", PROXY)])
def test_each_role_works_alone(sandbox, role, path):
    host = sandbox.add("w", nodename_kube_proxy="host")
    play = sandbox.folder / "site.yml"
    play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "roles": [f"nodename.kube.{role}"]}]))
    assert sandbox.play(play).ok().changed == 1
    assert list(host.files()) == [path]
    assert host.ec2_name in host.read(path)


@pytest.fixture
def unprivileged(sandbox):
    """A host whose modules run without root, and on which escalation would fail."""
    with tempfile.TemporaryDirectory() as folder:
        host = Sandbox(folder, sandbox.metadata).add("w", ansible_become_exe="false")
        if os.geteuid() == 0:
            python = shutil.which("python3", path=os.defpath)
            require(python and shutil.which("setpriv"), "root needs setpriv and a system python3 to act as a user")
            script = f"exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups {python}"
            host.vars["ansible_python_interpreter"] = interpreter(Path(folder, "python"), script)
            for path in (Path(folder), *Path(folder).rglob("*")):
                os.chown(path, NOBODY, NOBODY)
        yield host


def test_no_root_is_needed_and_a_refused_write_is_explained(unprivileged):
    host = unprivileged
    host.sandbox.play("configure", env={"ANSIBLE_BECOME_ALLOW_SAME_USER": "1"}).ok()
    assert host.ec2_name in host.read(DEB_ENV)
    assert host.path(DEB_ENV).stat().st_uid != 0

    host.path(DEB_ENV).parent.chmod(0o555)
    before = host.files()
    run = host.sandbox.play("configure", nodename_cluster_dns="10.96.0.10")
    run.fails(f"w: cannot write {DEB_ENV}: Permission denied. Make room or make it writable")
    assert host.files() == before
