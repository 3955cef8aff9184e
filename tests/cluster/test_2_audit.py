"""Faults are planted on the real cluster, found under their codes, repaired, and gone."""

import json

import yaml

from tests.cluster.lab import eventually
from tests.cluster.main_cluster import DNS, NAMES, provider_id
from tests.cluster.site import is_ready

SYSTEM = "--namespace=kube-system"
EXTRA_ARGS = "/etc/default/kubelet"
BOTH_FILES = f"{EXTRA_ARGS} /var/lib/kubelet/kubeadm-flags.env"


def edit_config_map(site, name, key, **settings):
    config = yaml.safe_load(site.get("configmap", name, SYSTEM)["data"][key])
    change = {"data": {key: yaml.safe_dump({**config, **settings})}}
    site.lab.kubectl("patch", "configmap", name, SYSTEM, f"--patch={json.dumps(change)}")


def all_ready(site):
    eventually(lambda: all(map(is_ready, site.nodes().values())) and set(site.nodes()) >= set(NAMES.values()), 120)


def test_a_healthy_cluster_has_no_finding(site):
    run, codes = site.audit()
    assert codes == {}
    assert run.ok().says("4 of 4 hosts healthy").changed == 0


def test_configure_repairs_what_the_audit_finds(site):
    lab = site.lab
    # cp1: a name that rests on the hostname. Its running kubelet is as it should be.
    lab.run("cp1", f"hostname {NAMES['cp1']}; sed -i 's/--hostname-override=[^ \"]*//' {BOTH_FILES}")
    # cp2: the next start and kubeadm's file have another name.
    lab.run("cp2", f"sed -i 's/{NAMES['cp2']}/ip-10-77-0-12/' {EXTRA_ARGS} /etc/kubernetes/kubeadm-join.yaml")
    # w1: the running kubelet has another name.
    lab.run("w1", f"sed -i 's/override=[^ \"]*/override=drifted/' {EXTRA_ARGS}; systemctl restart kubelet")
    # w2: a Node without a providerID, and two DNS servers in one entry.
    lab.run("w2", f"systemctl stop kubelet; sed -i 's/--\\(provider-id\\|cluster-dns\\)=[^ \"]*//g' {BOTH_FILES}")
    lab.run("w2", f"sed -i '/^- {DNS[1]}/d; s/^- {DNS[0]}/&,{DNS[1]}/' /var/lib/kubelet/config.yaml")
    lab.kubectl("delete", "node", NAMES["w2"])
    lab.run("w2", "systemctl start kubelet")
    eventually(lambda: NAMES["w2"] in site.nodes(), 60)
    # The cluster: one host's name for every kube-proxy. Its pods are not restarted for it.
    edit_config_map(site, "kube-proxy", "config.conf", hostnameOverride=NAMES["cp1"])
    edit_config_map(site, "kubelet-config", "kubelet", clusterDNS=[",".join(DNS)])
    command = site.get("daemonset", "kube-proxy", SYSTEM)["spec"]["template"]["spec"]["containers"][0]["command"]
    container = {"name": "kube-proxy", "command": [word for word in command if "hostname-override" not in word]}
    spec = {
        "updateStrategy": {"type": "OnDelete", "rollingUpdate": None},
        "template": {"spec": {"containers": [container]}},
    }
    lab.kubectl("patch", "daemonset", "kube-proxy", SYSTEM, f"--patch={json.dumps({'spec': spec})}")

    run, codes = site.audit()
    run.fails("The audit found")
    assert codes == {
        "": {"kube_proxy_shared_name", "cluster_dns_invalid"},
        "cp1": {"name_not_pinned"},
        "cp2": {"name_will_change", "kubeadm_name_mismatch", "kube_proxy_name_mismatch"},
        "w1": {"kubelet_certificate_mismatch", "name_will_change", "kube_proxy_name_mismatch"},
        "w2": {"provider_id_missing", "cluster_dns_invalid", "kube_proxy_name_mismatch"},
    }

    pids = {host: site.kubelet_pid(host) for host in NAMES}
    site.play("upgrade", kube_version="1.34.3").fails("cp2: name_will_change", "Nothing was changed")
    site.play("configure", "--check", "--diff").ok().says(f"+providerID: {provider_id(site, 'w2')}")
    assert pids == {host: site.kubelet_pid(host) for host in NAMES}

    site.play("configure", serial="50%").ok()
    lab.run("cp1", "hostname os-cp1")
    lab.kubectl(
        "patch", "daemonset", "kube-proxy", SYSTEM, '--patch={"spec":{"updateStrategy":{"type":"RollingUpdate"}}}'
    )
    all_ready(site)
    assert site.audit()[1] == {}
    assert site.nodes()[NAMES["w2"]]["spec"]["providerID"] == provider_id(site, "w2")
    assert site.play("configure").ok().changed == 0
    all_ready(site)


def test_the_audit_finds_what_only_the_user_can_mend(site):
    lab = site.lab
    lab.run("cp1", "hostname ip-10-77-0-11.corp.example.comlab.example.net")
    lab.run("w1", "mkdir -p /var/lib/calico; echo os-w1 >/var/lib/calico/nodename")
    lab.kubectl("label", "node", NAMES["w1"], "kubernetes.io/hostname=other", "--overwrite")
    lab.run("w1", f"sed -i 's/cluster-dns=[^ \"]*/cluster-dns=10.96.0.99/' {EXTRA_ARGS}")
    site.apply(
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": "old"},
            "spec": {"providerID": provider_id(site, "cp1")},
        }
    )
    lab.run("cp2", "systemctl stop ssh")
    site.hosts["w2"]["kube_node_name"] = "another-pin"
    try:
        run, codes = site.audit()
    finally:
        site.hosts["w2"]["kube_node_name"] = NAMES["w2"]
        lab.run("cp2", "systemctl start ssh")
        lab.run("cp1", "hostname os-cp1")
        lab.run("w1", f"rm -r /var/lib/calico; sed -i 's/10.96.0.99/{','.join(DNS)}/' {EXTRA_ARGS}")
        lab.kubectl("label", "node", NAMES["w1"], f"kubernetes.io/hostname={NAMES['w1']}", "--overwrite")
        lab.kubectl("delete", "node", "old")
    run.fails("The audit found")
    assert codes == {
        "": {"node_without_host"},
        "cp1": {"hostname_mangled", "duplicate_instance_id"},
        "cp2": {"not_checked"},
        "w1": {"cni_name_mismatch", "hostname_label_differs", "cluster_dns_mismatch"},
        "w2": {"pin_mismatch"},
    }
    assert site.audit()[1] == {}


def test_a_missing_or_stale_node_is_found(site):
    def codes():
        return site.audit("--limit=w2")[1]

    site.lab.run("w2", "systemctl stop kubelet")
    site.lab.kubectl("delete", "node", NAMES["w2"])
    assert codes() == {"w2": {"node_missing", "not_checked"}}
    site.play("names", "--limit=w2").fails(f"w2: it is registered as '{NAMES['w2']}', but the cluster has no such Node")
    stale = {"providerID": "aws:///eu-west-1a/i-0cccc3333dddd4444"}
    metadata = {"name": NAMES["w2"], "labels": {"kubernetes.io/hostname": NAMES["w2"]}}
    site.apply({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": stale})
    assert codes() == {"w2": {"node_stale", "not_checked"}}
    site.lab.kubectl("delete", "node", NAMES["w2"])
    site.lab.run("w2", "systemctl start kubelet")
    all_ready(site)
    assert codes() == {}


def test_a_kubelet_that_does_not_come_back_is_restored_and_stops_the_rollout(site):
    before = {host: site.output(host, f"cat {EXTRA_ARGS}") for host in ("w1", "w2")}
    untouched = site.kubelet_pid("w2")
    guard = "/etc/systemd/system/kubelet.service.d/guard.conf"
    site.lab.run(
        "w1",
        f"mkdir -p $(dirname {guard}); cat >{guard}",
        stdin=f"[Service]\nExecStartPre=sh -c '! grep 10.96.0.53 {EXTRA_ARGS}'\n",
    )

    run = site.play("configure", "--limit=kube_node", nodename_cluster_dns="10.96.0.53", nodename_restart_timeout=12)

    site.lab.run("w1", f"rm {guard}; systemctl daemon-reload")
    run.fails("w1: the kubelet did not come back", "previous files were restored", "runs again")
    assert before == {host: site.output(host, f"cat {EXTRA_ARGS}") for host in before}
    assert site.kubelet_pid("w2") == untouched
    assert site.kubelet_pid("w1") != "0"
