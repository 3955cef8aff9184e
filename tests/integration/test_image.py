"""The playbook image, on hosts that are folders."""

import json
import os
import sys

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.plugin_utils._boot import image
from tests.support import ansible, layouts
from tests.support.boot import bake, boot

TOKEN = "abcdef.0123456789abcde1"
IDENTITY = (
    *("/etc/hostname", "/etc/ssh/ssh_host_rsa_key", "/var/lib/cloud/instances/i-1/obj.pkl", "/var/lib/nodename/x"),
    *("/var/lib/dhcp/dhclient.eth0.leases", "/var/lib/kubelet/pki/kubelet.key", "/var/lib/calico/nodename"),
)
KEPT = ("/etc/ssh/sshd_config", "/var/lib/cloud/scripts/per-boot/own", "/etc/nodename/boot.d/own.yml")


def test_a_sealed_image_has_no_name_until_it_boots(sandbox):
    """Packer's inventory has one host, in no group."""
    host = layouts.lay(sandbox.add("default", "ungrouped"), layouts.deb())
    host.write(layouts.DEB_ENV, 'KUBELET_EXTRA_ARGS="--v=2"\n')
    boot(bake(host), "name").ok()
    host.path(paths.BOOT_SETTINGS).unlink()
    layouts.lay(host, dict.fromkeys((*IDENTITY, "/etc/machine-id"), "builder\n"), dict.fromkeys(KEPT, "# own\n"))
    host.path("/var/lib/cloud/instance").symlink_to("/var/lib/cloud/instances/i-1")
    sandbox.metadata.requests.clear()
    settings = {"nodename_seal": True, "nodename_strategy": "instance_id", "kube_node_name": "builder"}
    settings.update(nodename_join_token=TOKEN, nodename_binary_url="https://user:hunter22@mirror.test")
    before = host.files()

    run = sandbox.play("image", "--check", "--diff", **settings).ok().says("-/etc/ssh/ssh_host_rsa_key", "changed=2")
    assert (host.files(), "hunter22" in run.output) == (before, False)
    sandbox.play("image", **settings).ok().says("kube_node_name stays out of the image")
    sandbox.play("image", **settings).ok().says("changed=0")

    files = host.files()
    traces = (b"builder", host.short.encode(), host.instance.instance_id.encode(), TOKEN.encode())
    assert [path for path, text in files.items() if any(trace in text for trace in traces)] == []
    assert (files["/etc/machine-id"], files.keys() >= set(KEPT), sandbox.metadata.requests) == (b"", True, [])
    assert not os.path.lexists(host.path("/var/lib/cloud/instance"))
    assert (
        os.readlink(host.path("/etc/systemd/system/multi-user.target.wants/nodename-boot.service")) == paths.BOOT_UNIT
    )
    assert len(files[paths.BOOT_PROGRAM]) < 1_000_000

    program = host.path(paths.BOOT_PROGRAM)
    ansible.run(program, "name", "--root", host.root, env={"PATH": os.path.dirname(sys.executable)}).ok()
    assert f"--v=2 --hostname-override={host.instance.instance_id}" in host.read(layouts.DEB_ENV)
    unit = sandbox.folder / "nodename-boot.service"
    unit.write_text(host.read(paths.BOOT_UNIT).replace(paths.BOOT_PROGRAM, str(program)))
    assert unit.name not in ansible.run("systemd-analyze", "verify", unit).ok().output


def test_one_refusal_leaves_every_host_as_it_is(sandbox):
    sandbox.add("new")
    sandbox.add("joined").join("registered")
    sandbox.add("agent").join_supervised("registered")
    sandbox.add("own").write(paths.BOOT_SETTINGS, "nodename_strategy: short\n")
    before = sandbox.files()
    refused = "nodename_seal is set, but it has joined"
    sandbox.play("image", nodename_seal=True).fails(f"joined: {refused}", f"agent: {refused}", "not written by image")
    assert sandbox.files() == before


def test_sealing_takes_a_supervisors_name_away(sandbox):
    host = bake(layouts.lay(sandbox.add("worker"), layouts.supervisor("k3s")))
    before = host.files()
    boot(host, "name").ok()
    assert set() < host.files().keys() - before.keys() <= set(image.to_wipe(host.inspect()))


def test_only_a_workers_overrides_are_kept(sandbox):
    join = {"nodeRegistration": {"criSocket": "unix:///own.sock"}}
    given = {"InitConfiguration": {"certificateKey": "k"}, "JoinConfiguration": {**join, "controlPlane": {"a": "b"}}}
    host = sandbox.add("worker", nodename_kubeadm_overrides=json.dumps(given))
    kept = yaml.safe_load(image.settings_text(host.inspect().settings))
    assert kept["nodename_kubeadm_overrides"] == {"JoinConfiguration": join}
    host.vars["nodename_kubeadm_overrides"] = {"JoinConfiguration": {"discovery": {"tlsBootstrapToken": TOKEN}}}
    with pytest.raises(image.NodenameError, match="holds a token"):
        image.settings_text(host.inspect().settings)
