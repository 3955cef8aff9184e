"""The modules that run on nodes, under the oldest Python that they support."""

import json
import os
import shutil
from pathlib import Path

import pytest
from ansible.release import __version__ as ansible_version

from ansible_collections.nodename.kube.plugins.plugin_utils._boot import bundle
from tests.support.ansible import run
from tests.support.boot import bake, copy_libraries
from tests.support.kubernetes import require


@pytest.fixture(scope="module")
def python38():
    require(tuple(map(int, ansible_version.split(".")[:2])) < (2, 20), "this ansible-core cannot use Python 3.8")
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    candidates = filter(None, [shutil.which("python3.8"), *pyenv.glob("versions/3.8.*/bin/python")])
    # pyenv's shim is on PATH even where it does not work.
    found = next((str(path) for path in candidates if run(path, "-V").output.startswith("Python 3.8.")), None)
    require(found, "Python 3.8 is neither on PATH nor in pyenv")
    return found


def play(sandbox, tasks):
    path = sandbox.folder / "play.yml"
    path.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    return sandbox.play(path, "-v")


def test_reading_and_writing_a_host(sandbox, python38):
    host = sandbox.add("worker", ansible_python_interpreter=python38).join("registered").run_kubelet("--v=2")
    tasks = [
        {"nodename.kube.ec2_hostname_facts": {"endpoint": "{{ nodename_imds_endpoint }}"}},
        {"ansible.builtin.import_role": {"name": "nodename.kube.kubelet"}},
    ]
    play(sandbox, tasks).ok().says(f'"private_dns_name": "{host.ec2_name}"')
    assert f"--hostname-override=registered --provider-id={host.provider_id}" in host.read("/etc/default/kubelet")


def test_using_the_api(sandbox, python38, api):
    host = sandbox.add("worker", ansible_python_interpreter=python38)
    api.create_node("node-1", host.provider_id, unschedulable=True)
    kubeconfig = {"kubeconfig": str(api.kubeconfig)}
    lookup = {"identifiers": [host.instance.instance_id], "kubectl": str(api.bin / "kubectl")}
    uncordon = {"operation": "drain.uncordon", "params": {"names": ["node-1"], "owner": "", "check": False}}
    tasks = [
        {"nodename.kube.node_info": {**lookup, **kubeconfig}},
        {"nodename.kube.cluster_api": {**uncordon, "kubeconfigs": [str(api.kubeconfig)], "bin_dir": str(api.bin)}},
    ]
    play(sandbox, tasks).ok().says('"matched_by": "provider_id"', "uncordon node-1")


@pytest.mark.parametrize(("module", "missing"), [("host_agent", "operation"), ("host_kubeadm", "operation")])
def test_a_module_for_real_hosts_loads(sandbox, python38, module, missing):
    """It gets only as far as checking its arguments."""
    sandbox.add("worker", ansible_python_interpreter=python38)
    play(sandbox, [{f"nodename.kube.{module}": {}}]).fails(f"missing required arguments: {missing}")


def test_the_boot_program(sandbox, python38, tmp_path):
    """The join loads all its modules, and stops for want of a parameter."""
    host, program = bake(sandbox.add("worker")), tmp_path / "nodename-boot"
    program.write_bytes(bundle.program())
    run(python38, "-IS", program, "--help").fails("has no PyYAML")
    copy_libraries(tmp_path, ["yaml"])
    done = run(python38, program, "join", "--root", host.root, env={"PYTHONPATH": str(tmp_path)})
    done.fails("nodename_join_parameter is not set")
    assert f"--hostname-override={host.ec2_name}" in host.read("/etc/default/kubelet")
