import base64
import datetime
from pathlib import Path

import yaml
from cryptography import x509

from tests.cluster.main_cluster import service_keeps_answering
from tests.cluster.site import is_ready
from tests.cluster.upkeep import api_keeps_answering, lasts, served, wait_until_expired
from tests.support.kubernetes import OLD

CONTROL_PLANES = ("cp1", "cp2")


def saved_until(site):
    user = yaml.safe_load(Path(site.vars["nodename_save_kubeconfig"]).read_text())["users"][0]["user"]
    return x509.load_pem_x509_certificate(base64.b64decode(user["client-certificate-data"])).not_valid_after_utc


def test_a_cluster_in_which_everything_has_expired_comes_back(site):
    """One control plane has rebooted since, so that etcd has lost its quorum and that kubelet does not start."""
    for host in CONTROL_PLANES:
        wait_until_expired(site, host, "/etc/kubernetes/pki/apiserver.crt")
    for host in site.hosts:
        wait_until_expired(site, host)
    site.lab.reboot("cp2", "corp.example.com lab.example.net")
    site.lab.run("w2", "rm /etc/kubernetes/kubelet.conf /var/lib/kubelet/pki/kubelet-client*")
    assert site.lab.kubectl("get", "nodes", check=False) == ""
    run, findings = site.audit()
    run.fails("Fix: ansible-playbook nodename.kube.renew")
    assert all("certificate_expired" in findings[host] for host in ("cp1", "cp2", "w1"))
    site.play("renew", "--check").ok().ends_with("Plan: renew 4 of 4 hosts.", "The API is down")
    began = datetime.datetime.now(datetime.timezone.utc)

    site.play("renew").ok().ends_with("Summary: 4 of 4 hosts renewed.")

    nodes = site.nodes().values()
    assert [is_ready(node) and node["metadata"]["creationTimestamp"] < f"{began:%FT%T}" for node in nodes] == [True] * 4
    assert all(lasts(site, host, port) for host in CONTROL_PLANES for port in (6443, 2379))
    assert saved_until(site) > began + datetime.timedelta(days=300)
    site.lab.kubectl("rollout", "restart", "deployment/web")
    site.rolled_out("deployment/web")  # that takes the controller manager, the scheduler and the kubelets
    assert site.play("renew").ok().changed == 0


def test_files_that_were_renewed_by_hand_are_not_enough(site):
    config = f"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: {OLD}"
    site.lab.run("cp2", "cat >/tmp/year.yaml; kubeadm certs renew scheduler.conf --config /tmp/year.yaml", stdin=config)
    before = site.output("cp2", "pgrep -x kube-scheduler")
    site.play("renew").ok().ends_with("1 of 4 hosts", "cp2 - scheduler")
    assert site.output("cp2", "pgrep -x kube-scheduler") != before


def test_all_are_renewed_under_load_across_a_kill(site):
    before = {host: served(site, host) for host in CONTROL_PLANES}
    with api_keeps_answering(site), service_keeps_answering(site):
        site.kill("renew", nodename_renew_all=True, when=lambda _: served(site, "cp1") != before["cp1"])
        assert served(site, "cp2") == before["cp2"]
        site.play("renew", nodename_renew_all=True).ok().ends_with("Summary: 2 of 4 hosts renewed.")
    assert all(served(site, host) != before[host] for host in CONTROL_PLANES)
    assert site.play("renew").ok().changed == 0
