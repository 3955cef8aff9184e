"""The playbook audit, on sandbox hosts and a real API server. tests/unit/test_audit.py plants each finding."""

import json

import pytest

from tests.support.apiserver import free_ports
from tests.support.fleet import count_executions, refused_connection, through

SYSTEM = "/api/v1/namespaces/kube-system"
EXTRA = "/etc/default/kubelet"


def add(sandbox, name):
    host = sandbox.add(name)
    flag = f"--hostname-override={host.ec2_name}"
    host.write("/var/lib/kubelet/config.yaml", "clusterDNS: [169.254.20.10, 10.96.0.10]\n")
    return host.join(host.ec2_name).run_kubelet(flag).write(EXTRA, f"KUBELET_EXTRA_ARGS={flag}\n")


def codes(report):
    rows = {**report["hosts"], "": report}
    return {host: [found["code"] for found in row["findings"]] for host, row in rows.items() if row["findings"]}


@pytest.fixture
def system(api):
    """kube-system's DNS Service, and a kube-proxy ConfigMap that names a host."""
    spec = {"clusterIP": "10.96.0.10", "ports": [{"port": 53}]}
    api.request(
        "POST", f"{SYSTEM}/services", {"metadata": {"name": "dns", "labels": {"k8s-app": "kube-dns"}}, "spec": spec}
    )
    data = {"config.conf": "hostnameOverride: control\n"}
    api.request("POST", f"{SYSTEM}/configmaps", {"metadata": {"name": "kube-proxy"}, "data": data})
    yield
    api.request("DELETE", f"{SYSTEM}/services/dns")
    api.request("DELETE", f"{SYSTEM}/configmaps/kube-proxy")


def test_a_healthy_fleet_is_read_once_and_left_as_it_was(sandbox, api):
    for host in (add(sandbox, "a"), add(sandbox, "b")):
        api.create_node(host.ec2_name, host.provider_id)
    executions = count_executions(sandbox)
    files, nodes, requests = sandbox.files(), api.request("GET", "/api/v1/nodes")["items"], api.node_requests()
    run, report = sandbox.report("audit", nodename_audit_fail_on="info", **through(api))
    assert run.ok().says("2 of 2 hosts healthy. Findings: 0 error, 0 warning, 0 info.").changed == 0
    assert codes(report) == {}
    assert (executions(), api.node_requests() - requests) == (2, 1)
    assert (sandbox.files(), api.request("GET", "/api/v1/nodes")["items"]) == (files, nodes)


@pytest.mark.usefixtures("system")
def test_faults_fail_the_audit_in_colour_and_reach_the_report(sandbox, api):
    well, drifted, lost, unreadable = (add(sandbox, name) for name in ("well", "drifted", "lost", "unreadable"))
    dead = sandbox.add("dead", instance_id="i-00000000000000005", **refused_connection())
    drifted.write(EXTRA, "KUBELET_EXTRA_ARGS=--hostname-override=other\n")
    lost.write("/var/lib/kubelet/config.yaml", "clusterDNS: [10.0.0.2]\n")
    unreadable.path(EXTRA).write_bytes(b"\xff")
    for host in (well, drifted, lost, unreadable, dead):
        api.create_node(host.ec2_name, host.provider_id)
    mark = sandbox.folder / "ran"
    api.create_node("stray", f"x://{{{{ lookup('pipe', 'touch {mark}') }}}}\n$(touch {mark})")
    path, colour = sandbox.folder / "reports/audit.json", {"ANSIBLE_FORCE_COLOR": "1", "ANSIBLE_NOCOLOR": None}
    run = sandbox.play("audit", env=colour, nodename_report=str(path), **through(api))
    run.fails("\x1b[0;31mFAIL\x1b[0m", "1 of 5 hosts healthy", "The audit found name_will_change, not_checked.")
    report = json.loads(path.read_text())
    assert codes(report) == {
        "drifted": ["name_will_change"],
        "lost": ["cluster_dns_mismatch"],
        "unreadable": ["not_checked"] * 2,
        "dead": ["not_checked"],
        "": ["kube_proxy_shared_name", "node_without_host"],
    }
    assert report["hosts"]["dead"]["node_name"] == dead.ec2_name
    assert not mark.exists()


def test_the_threshold_and_the_ignored_codes_decide_the_exit_status(sandbox):
    add(sandbox, "loose").write(EXTRA, "")
    add(sandbox, "calico").write("/var/lib/calico/nodename", "other")
    sandbox.vars["nodename_audit_ignore"] = "cni_name_mismatch"
    run = sandbox.play("audit").ok().says("warning name_not_pinned: loose")
    assert "cni_name_mismatch" not in run.output
    sandbox.play("audit", nodename_audit_fail_on="warning").fails("The audit found name_not_pinned.")


def test_an_api_that_is_down_is_not_checked_and_the_hosts_still_are(sandbox, api):
    add(sandbox, "a").write("/var/lib/calico/nodename", "other")
    down = api.write_kubeconfig(sandbox.folder / "down", server=f"https://127.0.0.1:{free_ports(1)[0]}")
    run, report = sandbox.report("audit", **{**through(api), "nodename_kubeconfig": str(down)})
    run.fails("The Kubernetes API did not answer")
    assert codes(report) == {"a": ["cni_name_mismatch"], "": ["not_checked"]}
