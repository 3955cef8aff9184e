"""A small cluster of its own, used by someone who has its kubeconfig and has kept no inventory."""

import json

import pytest

from tests.cluster.lab import Lab, eventually, unavailable
from tests.cluster.site import Site, cordoned
from tests.support import ansible
from tests.support.kubernetes import NEW, OLD, require

CONTROL_PLANE, WORKER = (f"ip-10-77-0-1{number}.eu-west-1.compute.internal" for number in (1, 2))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    reason = unavailable()
    require(not reason, reason)
    with Lab(tmp_path_factory.mktemp("lab"), ("cp1", "w1")) as lab:
        settings = {"nodename_api_endpoint": lab.api_endpoint, "nodename_kube_source": "binary"}
        site = Site(lab, tmp_path_factory.mktemp("site"), {"cp1": {}, "w1": {}}, **settings)
        site.play("install", kube_version=OLD).ok()
        yield site


def test_the_cluster_is_audited_with_its_kubelets(site):
    def audit():
        given = {**site.lab.write_access(site.folder), "nodename_node_proxy": True, "nodename_report": str(report)}
        ansible.playbook("nodename.kube.audit_cluster", "-e", json.dumps(given)).ok()
        hosts = json.loads(report.read_text())["hosts"]
        return {name: [found["code"] for found in row["findings"]] for name, row in hosts.items()}

    report, extra = site.folder / "report.json", "/etc/default/kubelet"
    assert audit() == {CONTROL_PLANE: [], WORKER: []}
    site.lab.run("w1", f"cp {extra} /root/kept; sed -i 's/--hostname/--cluster-dns=10.0.0.2 &/' {extra}")
    site.lab.run("w1", f"systemctl restart kubelet; cp /root/kept {extra}")
    assert eventually(audit, 60) == {CONTROL_PLANE: [], WORKER: ["cluster_dns_mismatch"]}
    site.lab.run("w1", "systemctl restart kubelet")


def test_the_live_nodes_are_audited_and_upgraded(site):
    access, source = site.lab.write_access(site.folder), site.folder / "live.nodename.yml"
    options = {"kubeconfig": access["nodename_kubeconfig"], "kubectl": access["nodename_kubectl"]}
    source.write_text(json.dumps({"plugin": "nodename.kube.cluster", **options}))

    def play(name, *args, **variables):
        given = {**site.vars, **site.lab.ssh.ansible_vars(), **variables}
        return ansible.playbook(f"nodename.kube.{name}", "-i", source, "-e", json.dumps(given), *args)

    play("audit").ok().says("2 of 2 hosts healthy")
    play("upgrade", "--check", kube_version="1.34.99").fails("1.34.99")
    play("upgrade", "--check", kube_version=NEW).ok().says(OLD, NEW, WORKER)
    play("upgrade", kube_version=NEW).ok()
    nodes = site.nodes()
    assert ({node["status"]["nodeInfo"]["kubeletVersion"] for node in nodes.values()}, cordoned(nodes)) == (
        {NEW},
        set(),
    )
    play("audit").ok().says("2 of 2 hosts healthy")
