"""The playbook renew on light hosts, whose certificates the real kubeadm signs. tests/upkeep has real components."""

import base64

import pytest
import yaml
from cryptography import x509

from tests.support import layouts
from tests.support.hosts.cluster import REAL_KUBEADM
from tests.support.hosts.kubeadm import PKI
from tests.support.hosts.kubelet import CERTIFICATE, KUBECONFIG
from tests.support.kubernetes import NEW
from tests.support.sandbox import certificate


@pytest.fixture
def hosts(cluster):
    """The workers trust the authority that kubeadm has made."""
    cp1, w1, w2 = cluster.add_joined("cp1", control_plane=True), cluster.add_joined("w1"), cluster.add_joined("w2")
    cluster.lend_kubeadm(cp1)
    for host in (cp1, w1, w2):
        config = yaml.safe_load(host.read(KUBECONFIG))
        trusted = cluster.api.authority + cp1.read(f"{PKI}/ca.crt")
        config["clusters"][0]["cluster"]["certificate-authority-data"] = base64.b64encode(trusted.encode()).decode()
        host.write(KUBECONFIG, yaml.safe_dump(config), 0o600)
    return cp1, w1, w2


def expire(host):
    host.write(CERTIFICATE, certificate(f"system:node:{host.ec2_name}", (-366, -1)))


def shorten(host, name):
    """Let kubeadm sign it again, for two days."""
    config = {"kind": "ClusterConfiguration", "kubernetesVersion": NEW, "certificateValidityPeriod": "48h"}
    init = {"kind": "InitConfiguration", "localAPIEndpoint": {"advertiseAddress": host.address}}
    host.write(
        "/tmp/short.yaml",
        yaml.safe_dump_all({"apiVersion": "kubeadm.k8s.io/v1beta4", **each} for each in (init, config)),
    )
    done = host.python(f"import os; exit(os.system('{REAL_KUBEADM} certs renew {name} --config=/tmp/short.yaml') > 0)")
    assert done.returncode == 0, done.stderr


def current(host):
    """The link is absolute, and so has to be followed on the host."""
    return host.read(host.path(CERTIFICATE).readlink())


def test_kubelets_get_certificates_under_their_names_and_keep_their_nodes(cluster, hosts):
    cp1, w1, w2 = hosts
    uids = {name: node["metadata"]["uid"] for name, node in cluster.nodes().items()}
    expire(w1)
    w2.write(CERTIFICATE, "")
    w2.vars["nodename_strategy"] = "instance_id"
    cluster.play("renew", "--check").ok().ends_with("Plan: renew 2 of 3 hosts.", "lost")
    assert cluster.commands.take() == []

    run = cluster.play("renew", "--diff", "-vvv").ok().says("Summary: 2 of 3 hosts renewed.")
    authority = x509.load_pem_x509_certificate(cp1.read(f"{PKI}/ca.crt").encode())
    for host in (w1, w2):
        signed = x509.load_pem_x509_certificate(current(host).encode())
        signed.verify_directly_issued_by(authority)
        assert signed.subject.rfc4514_string() == f"CN=system:node:{host.ec2_name},O=system:nodes"
        key = current(host)[current(host).rindex("-----BEGIN") :]
        assert key.splitlines()[2] not in run.output
        assert base64.b64encode(key.encode()).decode()[100:160] not in run.output
        cluster.assert_in_service(host, host.ec2_name)
    assert {name: node["metadata"]["uid"] for name, node in cluster.nodes().items()} == uids
    assert cluster.play("renew").ok().without_warning().ends_with("Nothing is due within 30 days.").changed == 0


def test_a_control_plane_renews_only_what_is_due_and_the_saved_kubeconfig(cluster, hosts, tmp_path):
    cp1, saved = hosts[0], tmp_path / "admin.conf"
    shorten(cp1, "front-proxy-client")
    cp1.write(f"{PKI}/apiserver-etcd-client.crt", certificate("the external etcd's client", (-360, 5)))
    cluster.play("renew", nodename_save_kubeconfig=str(saved)).ok().ends_with("front-proxy-client", f"saved as {saved}")
    assert [line for line in cluster.commands.take() if "kubeadm" in line] == [
        "cp1 kubeadm certs renew front-proxy-client"
    ]
    assert saved.read_text() == cp1.read("/etc/kubernetes/admin.conf")


def test_a_copy_and_an_external_ca_are_refused_before_any_change(cluster, hosts):
    cp1, w1, w2 = hosts
    expire(w1)
    w2.write(CERTIFICATE, w1.read(CERTIFICATE))
    cluster.play("renew").fails("w2: it goes by the name", "another machine's", "Nothing was changed")
    cp1.remove(f"{PKI}/ca.key")
    for limit in ("cp1,w1", "w1"):
        cluster.play("renew", f"--limit={limit}").fails("cp1: there is no", "external CA", "Nothing was changed")
    assert cluster.commands.take() == []


@pytest.mark.parametrize(
    ("playbook", "instead"), [("renew", "k8s-certs-renew.sh"), ("reconfigure", "upgrade-cluster.yml")]
)
def test_another_installer_is_told_what_to_run_instead(sandbox, playbook, instead):
    layouts.lay(sandbox.add("w1").join("w1"), layouts.kubespray())
    layouts.lay(sandbox.add("w2").join_supervised("w2"), layouts.supervisor("k3s", "agent"))
    sandbox.play(playbook).fails(f"{playbook} does not work", instead, "estart k3s", "Nothing was changed")
