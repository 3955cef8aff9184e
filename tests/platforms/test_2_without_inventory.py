"""The cluster as someone sees it who has its kubeconfig, and has kept no inventory."""

import json

from tests.cluster.lab import eventually
from tests.cluster.site import cordoned
from tests.platforms.amazon_linux import PACKAGE_URL, assert_held_at
from tests.support import ansible
from tests.support.kubernetes import NEW, OLD

CONTROL_PLANE, WORKER = "ip-10-77-0-11.eu-west-1.compute.internal", "ip-10-77-0-12.corp.example.com"


def test_the_cluster_is_audited_with_its_kubelets(site):
    def audit():
        given = {**site.lab.write_access(site.folder), "nodename_node_proxy": True, "nodename_report": str(report)}
        given["nodename_strategy"] = "local_hostname"
        ansible.playbook("nodename.kube.audit_cluster", "-e", json.dumps(given)).ok()
        hosts = json.loads(report.read_text())["hosts"]
        return {name: [found["code"] for found in row["findings"]] for name, row in hosts.items()}

    report, extra = site.folder / "report.json", "/etc/sysconfig/kubelet"
    assert audit() == {CONTROL_PLANE: [], WORKER: []}
    site.lab.run("w1", f"cp {extra} /root/kept; sed -i 's/10.96.0.10/10.96.0.99/' {extra}")
    site.lab.run("w1", f"systemctl restart kubelet; cp /root/kept {extra}")
    assert eventually(audit, 60) == {CONTROL_PLANE: [], WORKER: ["cluster_dns_mismatch"]}
    site.lab.run("w1", "systemctl restart kubelet")


def test_the_live_nodes_are_audited_and_upgraded(site):
    access, source = site.lab.write_access(site.folder), site.folder / "live.nodename.yml"
    options = {"kubeconfig": access["nodename_kubeconfig"], "kubectl": access["nodename_kubectl"]}
    source.write_text(json.dumps({"plugin": "nodename.kube.cluster", **options}))
    (site.folder / "group_vars").mkdir()
    for group, variables in {"all": site.vars, "kube_node": {"nodename_package_url": PACKAGE_URL}}.items():
        (site.folder / "group_vars" / f"{group}.json").write_text(json.dumps(variables))

    def play(name, *args, **variables):
        given = {**site.lab.ssh.ansible_vars(), **variables}
        return ansible.playbook(f"nodename.kube.{name}", "-i", source, "-e", json.dumps(given), *args)

    play("audit").ok().says("2 of 2 hosts healthy")
    play("upgrade", "--check", kube_version="1.34.99").fails("1.34.99")
    play("upgrade", "--check", kube_version=NEW).ok().says(OLD, NEW, WORKER)
    play("upgrade", kube_version=NEW).ok()
    assert site.output("cp1", "stat -c %a:%U /var/backups/nodename/*-upgrade.db").split() == ["600:root"]
    assert_held_at(site, "w1", NEW)
    nodes = site.nodes()
    assert ({node["status"]["nodeInfo"]["kubeletVersion"] for node in nodes.values()}, cordoned(nodes)) == (
        {NEW},
        set(),
    )
    play("audit").ok().says("2 of 2 hosts healthy")
