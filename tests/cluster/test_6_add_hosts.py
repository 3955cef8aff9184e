"""w3 is added to the cluster: first from the controller, then by itself."""

import json
import shlex
import sysconfig

import pytest

from tests.cluster.main_cluster import NAMES, provider_id
from tests.cluster.site import is_ready
from tests.support import ansible

NAME = "ip-10-77-0-15.eu-west-1.compute.internal"


@pytest.fixture
def spare(site):
    yield site
    site.hosts.pop("w3", None)
    site.lab.run("w3", "! command -v kubeadm || kubeadm reset --force")
    site.lab.kubectl("delete", "node", NAME, "--ignore-not-found")


def test_a_host_is_added_under_a_limit(spare):
    site = spare
    site.hosts["w3"] = {"kube_node_name": NAMES["cp1"]}
    site.play("install", "--limit=w3").fails("belongs to the Node of", site.lab.instance("cp1").instance_id)
    others = {host: site.kubelet_pid(host) for host in NAMES}

    site.hosts["w3"] = {}
    site.play("install", "--limit=w3").ok()

    nodes = site.nodes()
    assert is_ready(nodes[NAME])
    assert nodes[NAME]["status"]["nodeInfo"]["kubeletVersion"] == site.version()
    assert others == {host: site.kubelet_pid(host) for host in NAMES}


def bake_image(site):
    """Copy this environment's Ansible and the collection to w3."""
    packages = sysconfig.get_path("purelib")
    wanted = "ansible ansible_core-*.dist-info jinja2 [Jj]inja2-*.dist-info markupsafe packaging resolvelib yaml"
    collection = "opt/image/collections/ansible_collections/nodename/kube"
    root = shlex.quote(str(site.lab.root("w3")))
    ansible.run(
        "sh",
        "-ec",
        f"""mkdir -p {root}/{collection}
        cd {shlex.quote(packages)}; cp -r {wanted} {root}/opt/image
        cd {shlex.quote(str(ansible.ROOT))}; cp -r meta playbooks plugins roles {root}/{collection}
        cp docs/examples/user-data.sh {root}/opt/image""",
    ).ok()
    wrapper = """#!/bin/sh
export LC_ALL=C.UTF-8 PYTHONPATH=/opt/image ANSIBLE_COLLECTIONS_PATH=/opt/image/collections ANSIBLE_PIPELINING=1
exec python3 -m ansible playbook -vvv --diff "$@"
"""
    site.lab.run("w3", "cat >/usr/local/bin/ansible-playbook; chmod +x /usr/local/bin/ansible-playbook", stdin=wrapper)


def test_an_instance_joins_from_user_data(spare):
    site = spare
    bake_image(site)
    _, _, endpoint, _, token, _, ca_hash = site.output("cp1", "kubeadm token create --print-join-command").split()
    settings = {
        **{name: value for name, value in site.vars.items() if name != "nodename_manifests"},
        "kube_version": site.version(),
        "nodename_api_endpoint": endpoint,
        "nodename_join_token": token,
        "nodename_ca_cert_hash": ca_hash,
    }

    def boot(**more):
        site.lab.run("w3", "cat >/run/nodename-join.yml", stdin=json.dumps({**settings, **more}))
        done = site.lab.run("w3", "/opt/image/user-data.sh 2>&1", check=False)
        assert token not in done.stdout + site.output("w3", "journalctl --output=cat")
        return ansible.Run(done.returncode, done.stdout)

    boot(kube_node_name=NAMES["cp1"]).fails("belongs to the Node of", site.lab.instance("cp1").instance_id)
    boot().ok()

    node = site.nodes()[NAME]
    assert is_ready(node)
    assert node["spec"]["providerID"] == provider_id(site, "w3")
