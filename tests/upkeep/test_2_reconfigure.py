import pytest

from tests.cluster.lab import eventually
from tests.cluster.lab.commands import CommandFailed
from tests.cluster.main_cluster import service_keeps_answering, web_pods
from tests.cluster.site import cordoned
from tests.cluster.upkeep import account, api_keeps_answering, command_line, give, node_of, served, shared_settings
from tests.support.kubernetes import NEW

CONTROL_PLANES = ("cp1", "cp2")
MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
FLAGS = {"event-ttl": "2h"}


def change(site, apiserver=FLAGS, **kubelet):
    cluster = {"certificateValidityPeriod": "8760h", "apiServer": {"certSANs": ["api.example.com"]}}
    kinds = {
        "KubeletConfiguration": {"maxPods": 150, **kubelet},
        "KubeProxyConfiguration": {"iptables": {"syncPeriod": "45s"}},
    }
    give(site, apiserver=apiserver, ClusterConfiguration=cluster, **kinds)


def assert_changed(site):
    assert {node_of(site, host)["status"]["capacity"]["pods"] for host in site.hosts} == {"150"}
    for host in CONTROL_PLANES:
        assert "--event-ttl=2h" in command_line(site, host, "kube-apiserver")
        assert "DNS:api.example.com" in served(site, host, options="-ext subjectAltName")
        assert "cluster-signing-duration" not in str(command_line(site, host, "kube-controller-manager"))
    assert "45s" in site.output("w1", "cat /proc/$(pgrep -x kube-proxy)/root/var/lib/kube-proxy/..data/config.conf")


def test_changed_settings_are_named_and_take_effect_under_load_across_a_kill(site):
    change(site)
    named = ("maxPods is unset, and should be 150", "event-ttl is unset, and should be 2h", "lacks api.example.com")
    assert site.play("install").ok().says(*named).changed == 0
    run, findings = site.audit()
    assert findings == {"": {"settings_differ"}}
    run.says(*named)
    site.play("reconfigure", "--check", "--diff").ok().ends_with(
        "Plan: reconfigure 4 of 4 hosts.", "event-ttl: unset -> 2h"
    )

    with api_keeps_answering(site), service_keeps_answering(site):
        site.kill("reconfigure", when=lambda _: "event-ttl" in site.output("cp1", f"cat {MANIFEST}"))
        site.play("reconfigure").ok().ends_with("Summary: 4 of 4 hosts reconfigured.")

    eventually(lambda: assert_changed(site), 30)
    assert site.audit()[1] == {}
    assert site.play("reconfigure").ok().changed == 0


def test_a_bad_flag_is_rolled_back_while_the_api_keeps_answering(site):
    before = {host: site.output(host, f"cat {MANIFEST}") for host in CONTROL_PLANES}
    untouched = site.output("cp2", "pgrep -x kube-apiserver")
    change(site, {**FLAGS, "no-such-flag": "1"})
    with api_keeps_answering(site), service_keeps_answering(site):
        run = site.play("reconfigure")
    run.fails("kube-apiserver keeps exiting", "unknown flag: --no-such-flag", "were restored", "runs again")
    assert {host: site.output(host, f"cat {MANIFEST}") for host in CONTROL_PLANES} == before
    assert site.output("cp2", "pgrep -x kube-apiserver") == untouched
    assert "no-such-flag" not in shared_settings(site)
    change(site)
    assert site.play("reconfigure").ok().changed == 0


def test_bad_settings_of_kube_proxy_are_rolled_back(site):
    change(site)
    site.vars["nodename_kubeadm_overrides"]["KubeProxyConfiguration"]["mode"] = "no-such-mode"
    with service_keeps_answering(site):
        site.play("reconfigure").fails("kube-proxy keeps exiting", "runs again")
    assert "no-such-mode" not in shared_settings(site, "kube-proxy")


def test_the_api_server_verifies_kubelets_whose_requests_ec2_confirms(site):
    change(site, {**FLAGS, "kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt"}, serverTLSBootstrap=True)
    site.play("reconfigure").ok()
    pod = next(iter(web_pods(site)))
    with pytest.raises(CommandFailed, match="tls"):
        site.lab.kubectl("logs", pod)
    with account(site) as moto:
        site.play("approve", env=moto.env).ok().ends_with("4 serving requests approved, 0 left pending")
    for name in site.nodes():
        assert (
            eventually(lambda name=name: site.lab.kubectl("get", f"--raw=/api/v1/nodes/{name}/proxy/healthz"), 90)
            == "ok"
        )


def test_the_changes_survive_an_upgrade(site):
    site.play("upgrade", kube_version=NEW, nodename_upgrade_args="--etcd-upgrade=false").ok()
    eventually(lambda: assert_changed(site), 30)
    assert site.audit()[1] == {}
    assert site.play("reconfigure").ok().changed == 0


def test_etcd_gets_a_flag_and_workers_with_less_room_are_drained(site):
    change(
        site,
        {**FLAGS, "kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt"},
        serverTLSBootstrap=True,
        maxPods=60,
    )
    site.vars["nodename_kubeadm_overrides"]["ClusterConfiguration"]["etcd"] = {
        "local": {"extraArgs": {"snapshot-count": 5000}}
    }
    before = web_pods(site)
    site.play("reconfigure").ok().says("Saved a snapshot of etcd")
    assert all("--snapshot-count=5000" in command_line(site, host, "etcd") for host in CONTROL_PLANES)
    assert not before.keys() & web_pods(site).keys()
    assert cordoned(site.nodes()) == set()
