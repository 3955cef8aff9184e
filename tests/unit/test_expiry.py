"""The audit's findings on certificates that expire."""

import base64
import json
import time

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._host.certificate import validity
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import checks
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.host import Host
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.resolve import gather
from tests.support import layouts
from tests.support.sandbox import CERTIFICATE, certificate
from tests.support.steps import context_for

RENEW = "ansible-playbook nodename.kube.renew"
USER = "system:node:w"
APISERVER, SCHEDULER = f"{paths.PKI}/apiserver.crt", f"{paths.KUBERNETES}/scheduler.conf"


@pytest.fixture
def host(sandbox):
    return layouts.lay(sandbox.add("w").join("w"), layouts.deb())


def embedding(pem):
    return f"users:\n- user:\n    client-certificate-data: {base64.b64encode(pem.encode()).decode()}\n"


def found(host):
    row = checks.audit({"w": host.inspect()}, Cluster(), {}, (), False).rows["w"]
    return [each for each in row.findings if each.code.startswith(("certificate_", "not_checked"))]


@pytest.mark.parametrize("days", [(-1, 1), (-12000, 12000)])
def test_both_of_the_formats_of_a_date_are_read(days):
    read = [round((each - time.time()) / 86400) for each in validity(certificate("a", days))]
    assert read == list(days)


@pytest.mark.parametrize(
    ("days", "expected", "remedy"),
    [
        ((-300, 65), [], ""),
        ((-0.5, 0.5), [], ""),
        ((-8.5, 1.5), [], ""),
        ((-9.5, 0.5), [("certificate_expiring", "warning")], "kubectl get csr"),
        ((-345, 20), [("certificate_expiring", "warning")], "kubectl get csr"),
        ((-366, -1), [("certificate_expired", "error")], RENEW),
    ],
)
def test_a_rotating_certificate_is_reported_once_its_replacement_is_overdue(host, days, expected, remedy):
    findings = found(host.write(CERTIFICATE, certificate(USER, days)))
    assert [(each.code, each.severity) for each in findings] == expected
    assert all(CERTIFICATE in each.message and remedy in each.message for each in findings)


def test_a_certificate_that_nothing_rotates_gets_the_whole_notice(host):
    short = certificate(USER, (-1, 10))
    host.write(CERTIFICATE, short).write(layouts.KUBEADM_CONFIG, "rotateCertificates: false\n")
    assert f"Fix: {RENEW}" in found(host)[0].message
    host.write(layouts.KUBEADM_CONFIG, "").write(paths.KUBELET_KUBECONFIG, embedding(short)).path(CERTIFICATE).unlink()
    assert f"{paths.KUBELET_KUBECONFIG} expires" in found(host)[0].message
    host.vars["nodename_certificate_days"] = 5
    assert found(host) == []


def test_a_control_planes_certificates_are_grouped_by_state_and_remedy(host):
    soon = certificate("a", (-1, 10))
    host.write(APISERVER, soon).write(SCHEDULER, embedding(soon)).write(f"{paths.PKI}/etcd/ca.crt", soon)
    host.write(f"{paths.PKI}/etcd/peer.crt", certificate("a", (-9, -1))).write(f"{paths.PKI}/own.crt", soon)
    assert "your own authority" in found(host)[0].message
    assert "etcd/ca.key, so have your own authority" in found(host.write(paths.CA_KEY, "key"))[-1].message
    leaves, authority, expired = found(host.write(f"{paths.PKI}/etcd/ca.key", "key"))
    assert f"{APISERVER}, {SCHEDULER} expire" in leaves.message
    assert RENEW in leaves.message
    assert (authority.code, "renews no authority" in authority.message) == ("certificate_expiring", True)
    assert (expired.code, "peer.crt expired" in expired.message) == ("certificate_expired", True)
    assert soon.splitlines()[-2] not in json.dumps(host.inspect().snapshot)


def test_an_installer_that_renew_refuses_gets_kubeadms_own_commands(sandbox):
    host = layouts.lay(sandbox.add("w").join("w"), layouts.kubespray()).write(paths.CA_KEY, "key")
    host.write(CERTIFICATE, certificate(USER, (-366, -1))).write(APISERVER, certificate("a", (-1, 10)))
    kubelet, apiserver = found(host)
    assert f"--client-name {USER}" in kubelet.message
    assert "kubeadm certs renew all" in apiserver.message


def test_a_damaged_certificate_does_not_pass_for_healthy(host):
    (finding,) = found(host.write(APISERVER, "nothing"))
    assert (finding.code, APISERVER in finding.message) == ("not_checked", True)


@pytest.mark.parametrize("workflow", ["audit", "configure", "names", "drain", "upgrade", "remove"])
def test_only_the_audit_reads_the_dates(workflow):
    context, host = context_for(workflow, {}), Host("w", Settings({}))
    gather.snapshot(context, host.settings, context.workflow.reads(host))
    assert bool(context.runner.asked[0]["probe"]["dated"]) == (workflow == "audit")
