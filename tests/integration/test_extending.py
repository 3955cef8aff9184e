"""The workflow in docs/extending.md, added to a copy of the collection as the page says."""

import re
import shutil

import pytest
import yaml

from tests.support.ansible import ROOT

DOWN = {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}


@pytest.fixture
def with_example(tmp_path):
    """The environment that finds the copy. There a message takes the place of the reboot itself."""
    copy = tmp_path / "collections/ansible_collections/nodename/kube"
    for folder in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(ROOT / folder, copy / folder)
    files = re.findall(r"```\w+\n# (\S+/\S+)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)
    assert sum(text.count("ansible.builtin.reboot:") for _, text in files) == 1
    for path, text in files:
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        harmless = text.replace("ansible.builtin.reboot:", "ansible.builtin.debug: msg='{{ inventory_hostname }} goes'")
        (copy / path).write_text(harmless)
    return {"ANSIBLE_COLLECTIONS_PATH": tmp_path / "collections"}


def test_the_example_is_tagged_locked_and_guarded(cluster, with_example, tmp_path):
    cp1, cp2 = (cluster.add_joined(name, control_plane=True) for name in ("cp1", "cp2"))
    worker = cluster.add_joined("w1")
    cluster.add_pod("app", worker.ec2_name)
    site = tmp_path / "site.yml"
    site.write_text(yaml.safe_dump([{"import_playbook": "nodename.kube.reboot", "tags": ["never"]}]))
    assert "w1 goes" not in cluster.play(site, env=with_example).ok().output
    assert cluster.commands.take() == []

    hold = cluster.commands.hold("cp1 kubectl drain w1")
    first = cluster.start(site, "--tags=reboot", env=with_example, nodename_hosts="w1")
    hold.wait()
    second = cluster.play("reboot", env=with_example, nodename_hosts="w1").fails("another run holds the host: reboot")
    assert "w1 goes" not in second.output
    hold.release()
    first.wait().ok().says("w1 goes")
    assert cluster.pods() == []
    cluster.assert_in_service(worker, worker.ec2_name)

    cluster.api.request("PATCH", f"/api/v1/nodes/{cp2.ec2_name}/status", DOWN)
    refused = cluster.play("reboot", env=with_example, nodename_hosts="cp1").fails(f"'{cp2.ec2_name}' is not Ready")
    assert "cp1 goes" not in refused.output
    cluster.assert_in_service(cp1, cp1.ec2_name)
