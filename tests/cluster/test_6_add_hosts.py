"""w3 is added to the cluster: from the controller, by itself, and as a control plane."""

import json
import shlex
import sysconfig

import pytest

from tests.cluster.lab import eventually
from tests.cluster.main_cluster import NAMES, etcd_members, provider_id
from tests.cluster.site import Site, is_ready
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
        cp tests/cluster/user-data.sh {root}/opt/image""",
    ).ok()
    wrapper = """#!/bin/sh
export LC_ALL=C.UTF-8 PYTHONPATH=/opt/image ANSIBLE_COLLECTIONS_PATH=/opt/image/collections ANSIBLE_PIPELINING=1
exec python3 -m ansible playbook -vvv --diff "$@"
"""
    site.lab.run("w3", "cat >/usr/local/bin/ansible-playbook; chmod +x /usr/local/bin/ansible-playbook", stdin=wrapper)


def invitation(site):
    """The settings of a host that joins with no control plane in its inventory."""
    _, _, endpoint, _, token, _, ca_hash = site.output("cp1", "kubeadm token create --print-join-command").split()
    return {
        **{name: value for name, value in site.vars.items() if name != "nodename_manifests"},
        "kube_version": site.version(),
        "nodename_api_endpoint": endpoint,
        "nodename_join_token": token,
        "nodename_ca_cert_hash": ca_hash,
    }


def test_an_instance_joins_from_user_data(spare):
    site = spare
    bake_image(site)
    settings = invitation(site)
    token = settings["nodename_join_token"]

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


def test_a_control_plane_joins_alone_with_a_key_and_then_counts_for_the_quorum(spare, tmp_path):
    site, lab = spare, spare.lab
    lab.run("w3", "ctr --namespace k8s.io images import /opt/lab/images/control-plane.tar")
    upload = "kubeadm init phase upload-certs --upload-certs --config /etc/kubernetes/kubeadm-init.yaml"
    key = site.output("cp1", upload).split()[-1]
    alone = Site(lab, tmp_path, {"w3": {}}, **invitation(site), nodename_certificate_key=key)
    alone.control_planes = {"w3"}

    alone.play("install", nodename_join_token="").fails("w3: it would start a new cluster, but one answers at")
    assert key not in alone.play("install", "--diff", "-vvv").ok().output

    node = site.nodes()[NAME]
    assert is_ready(node)
    assert "node-role.kubernetes.io/control-plane" in node["metadata"]["labels"]
    assert NAME in etcd_members(site)

    lab.run("w3", "rm /etc/kubernetes/manifests/etcd.yaml")
    eventually(lambda: lab.run("w3", "! pgrep -x etcd"), 60)
    run = site.play("rename", nodename_hosts="cp2", kube_node_name="another")
    run.fails("etcd would lose its quorum: of the 2 other members, 1 are healthy")
    assert len(etcd_members(site)) == 3
