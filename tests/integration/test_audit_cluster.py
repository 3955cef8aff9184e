"""The playbook audit_cluster on a real API server, with the rights of the example's ClusterRole and no more."""

import base64
import json
import shutil
import subprocess

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support import ansible
from tests.support.apiserver import free_ports
from tests.support.fleet import through
from tests.support.kubernetes import require
from tests.support.moto_server import MotoServer

ROLE = ansible.ROOT / "docs/examples/audit-cluster/cluster-role.yml"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
CSI_NODES = "/apis/storage.k8s.io/v1/csinodes"
CSRS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
DAEMON_SETS = "/apis/apps/v1/namespaces/default/daemonsets"


@pytest.fixture
def play(api, tmp_path):
    api.kubectl("apply", "-f", ROLE)
    api.kubectl("create", "serviceaccount", "audit")
    api.kubectl(
        "create", "clusterrolebinding", "audit", "--clusterrole=nodename-audit", "--serviceaccount=default:audit"
    )
    kubeconfig = api.write_kubeconfig(tmp_path / "limited", token=api.kubectl("create", "token", "audit").strip())

    def play(*args, env=None, **variables):
        given = {**through(api), "nodename_kubeconfig": str(kubeconfig), "nodename_report": str(tmp_path / "report")}
        run = ansible.playbook("nodename.kube.audit_cluster", "-e", json.dumps(given | variables), *args, env=env)
        return run, json.loads((tmp_path / "report").read_text())

    yield play
    api.kubectl("delete", "serviceaccount/audit", "clusterrolebinding/audit")
    for collection in (LEASES, CSI_NODES, CSRS, DAEMON_SETS):
        api.request("DELETE", collection)


def codes(report):
    rows = {**report["hosts"], "": report}
    return {host: [found["code"] for found in row["findings"]] for host, row in rows.items() if row["findings"]}


def request_certificate(api, requester, name):
    subject = x509.Name.from_rfc4514_string(f"CN=system:node:{name},O=system:nodes")
    builder = x509.CertificateSigningRequestBuilder().subject_name(subject)
    pem = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()).public_bytes(
        serialization.Encoding.PEM
    )
    spec = {"request": base64.b64encode(pem).decode(), "signerName": "kubernetes.io/kubelet-serving"}
    csr = {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest"}
    csr.update(metadata={"generateName": "csr-"}, spec={**spec, "usages": ["server auth"]})
    api.kubectl("create", "-f-", f"--as=system:node:{requester}", "--as-group=system:masters", stdin=json.dumps(csr))


def add_calico(api):
    labels = {"app": "calico"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "calico-node", "image": "calico"}]}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    api.request("POST", DAEMON_SETS, {"metadata": {"name": "canal"}, "spec": spec})


def test_faults_are_found_and_reach_the_report_and_the_metrics(api, play, tmp_path):
    with MotoServer() as moto:
        instances = moto.launch(5)
        well, gone, silent, volume, asking = names = [each["PrivateDnsName"] for each in instances]
        for name, each in zip(names, instances):
            provider = f"aws:///eu-west-1a/{each['InstanceId']}"
            api.create_node(name, provider, [each["PrivateIpAddress"]], ready=name not in (gone, silent))
        moto.client().terminate_instances(InstanceIds=[instances[1]["InstanceId"]])
        api.request(
            "POST", LEASES, {"metadata": {"name": silent}, "spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}
        )
        driver = {"name": "ebs.csi.aws.com", "nodeID": instances[0]["InstanceId"]}
        api.request("POST", CSI_NODES, {"metadata": {"name": volume}, "spec": {"drivers": [driver]}})
        for requester, name in ((well, well), (asking, "other"), (asking, "other")):
            request_certificate(api, requester, name)
        add_calico(api)
        metrics = tmp_path / "textfiles/audit.prom"
        run, report = play("--check", env=moto.env, nodename_ec2_api=True, nodename_metrics=str(metrics))
    run.fails(api.url, "1 of 5 Nodes healthy", "The audit found csi_node_mismatch, instance_gone, lease_stale.")
    assert codes(report) == {
        gone: ["instance_gone"],
        silent: ["lease_stale"],
        volume: ["csi_node_mismatch"],
        asking: ["csr_name_mismatch"],
        "": ["cni_not_pinned", "not_checked"],
    }
    uid = api.find("/api/v1/namespaces/kube-system")["metadata"]["uid"]
    assert (report["schema"], report["verdict"]) == (1, "fail")
    assert report["cluster"] == {"id": uid, "server": api.url, "version": "v1.34.3"}
    assert report["totals"] == {"hosts": 5, "healthy": 1, "error": 3, "warning": 2, "info": 1}
    assert f'cluster_id="{uid}",code="instance_gone",severity="error"}} 1\n' in metrics.read_text()
    assert list(metrics.parent.iterdir()) == [metrics]
    require(shutil.which("promtool"), "promtool is not on PATH")
    subprocess.run(["promtool", "check", "metrics"], input=metrics.read_bytes(), check=True)


@pytest.mark.peers
def test_the_json_callback_stays_json_and_has_the_totals_of_a_failed_audit(api):
    api.create_node("a", "aws:///eu-west-1a/i-12")
    env = ansible.environment({"ANSIBLE_STDOUT_CALLBACK": "ansible.posix.json", "ANSIBLE_SHOW_CUSTOM_STATS": 1})
    argv = ["ansible-playbook", "nodename.kube.audit_cluster", "-e", json.dumps(through(api))]
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    stats = json.loads(done.stdout)["global_custom_stats"]["nodename_audit"]
    assert stats == {"hosts": 1, "healthy": 0, "error": 1, "warning": 0, "info": 1, "verdict": "fail"}
    assert "error provider_id_malformed: a" in done.stderr


def test_what_cannot_be_read_is_not_checked(api, play, tmp_path):
    api.create_node("a", "aws:///eu-west-1a/i-00000000000000001")
    run, report = play(nodename_strategy="inventory")
    assert (run.ok().changed, report["verdict"], codes(report)) == (0, "pass", {"": ["not_checked"]})

    with MotoServer() as moto:
        run, report = play(env=moto.env, nodename_strategy="inventory", nodename_ec2_api=True, nodename_node_proxy=True)
    run.fails("credentials or the region may be wrong", "nodes/proxy")
    assert codes(report) == {"a": ["not_checked"], "": ["not_checked"] * 2}

    down = api.write_kubeconfig(tmp_path / "down", server=f"https://127.0.0.1:{free_ports(1)[0]}")
    run, report = play(nodename_kubeconfig=str(down))
    run.fails("The Kubernetes API did not answer")
    assert (report["verdict"], report["hosts"]) == ("fail", {})


def test_audit_without_an_inventory_points_here():
    run = ansible.playbook("nodename.kube.audit").fails("nodename.kube.audit_cluster")
    assert "hosts healthy" not in run.output
