import json
import os
from pathlib import Path

from tests.cluster.lab import eventually
from tests.cluster.main_cluster import NAMES, web_pods
from tests.cluster.site import cordoned, undrainable
from tests.support import ansible

KUBESPRAY = os.environ.get("KUBESPRAY_DIR")


def taints(site, host):
    return [taint["key"] for taint in site.nodes()[NAMES[host]]["spec"].get("taints", [])]


def test_a_dead_host_is_drained_through_the_second_control_plane(site):
    event = {"source": "aws.ec2", "detail": {"instance-id": site.lab.instance("w1").instance_id}}
    for host in ("cp1", "w1"):
        site.lab.run(host, "systemctl stop ssh")
    try:
        run = site.play("drain", nodename_targets="w1", nodename_event=event, nodename_drain_taint="leaving")
    finally:
        for host in ("cp1", "w1"):
            site.lab.run(host, "systemctl start ssh")
    run.ok()
    assert cordoned(site.nodes()) == {NAMES["w1"]}
    assert "leaving" in taints(site, "w1")
    assert NAMES["w1"] not in web_pods(site).values()

    site.play("uncordon", nodename_targets=site.lab.address("w1")).ok()
    assert cordoned(site.nodes()) == set()
    assert "leaving" not in taints(site, "w1")
    site.rolled_out("deployment/web")


def test_a_copy_of_a_worker_is_refused_and_the_original_untouched(site):
    lab, folders = site.lab, "/etc/kubernetes /var/lib/kubelet"
    image = "etc/kubernetes etc/default/kubelet var/lib/kubelet/pki var/lib/kubelet/*.{env,yaml}"
    lab.run("w3", "base64 -d | tar -xC /", stdin=lab.run("w2", f"cd /; tar -c {image} | base64").stdout)
    listing = f"find {folders} /etc/default/kubelet -type f | sort | xargs sha256sum"

    def state():
        node = site.nodes()[NAMES["w2"]]
        return node["metadata"]["uid"], node["spec"], web_pods(site), site.kubelet_pid("w2"), site.output("w3", listing)

    before, site.hosts["w3"] = state(), {}
    try:
        runs = [
            site.play("drain", nodename_targets="w3"),
            site.play("rename", nodename_hosts="w3"),
            site.play("upgrade", "--limit=w3", kube_version=site.version()),
            *(site.play(name, "--limit=w3") for name in ("configure", "install", "audit")),
        ]
        after = state()
    finally:
        del site.hosts["w3"]
        lab.run("w3", f"rm -r {folders} /etc/default/kubelet")
    for run in runs:
        run.fails("the Node of that name is another machine's", lab.instance("w2").instance_id)
        assert "kubectl delete" not in run.output
    assert after == before


def test_ctrl_c_stops_the_drain_on_the_control_plane(site):
    def proxies():
        return any(site.output(host, "pgrep -f '[ ]proxy .*--unix-socket' || true") for host in ("cp1", "cp2"))

    def draining(_=None):
        return NAMES["w1"] in cordoned(site.nodes()) and proxies()

    with undrainable(site, NAMES["w1"]):
        site.kill("drain", nodename_targets="w1", drain_timeout=600, when=draining, ctrl_c=True)
        eventually(lambda: not proxies(), 20)
        assert site.output("cp1", "pgrep -f 'python3$' || true") == ""
        assert site.audit()[1] == {"w1": {"node_drained"}}
        site.play("uncordon", nodename_targets="w1").ok()
    assert cordoned(site.nodes()) == set()
    site.rolled_out("deployment/web")


def test_the_os_patching_example(site):
    """A lab host cannot reboot, so a restart of its kubelet and a new boot stamp stand in."""
    site.lab.run("w2", "echo first >/run/boot-stamp")
    cordon = "kubectl --kubeconfig=/etc/kubernetes/kubelet.conf get node {{ kube_node_name }} -o jsonpath={.spec}"
    site.play(
        ansible.ROOT / "docs/examples/os-patching.yml",
        "--limit=w2",
        patch_command=f"{cordon} >/run/during-patch; touch /run/reboot-required",
        reboot_command="/bin/sh -c 'systemctl restart kubelet; echo second >/run/boot-stamp'",
        boot_time_command="cat /run/boot-stamp",
    ).ok()
    assert json.loads(site.output("w2", "cat /run/during-patch"))["unschedulable"]
    assert site.output("w2", "cat /run/boot-stamp") == "second"
    assert cordoned(site.nodes()) == set()
    assert NAMES["w2"] not in web_pods(site).values()
    site.rolled_out("deployment/web")


def test_kubespray_drains_the_right_node(site, tmp_path):
    playbook = tmp_path / "upgrade.yml"
    roles = ["kubespray_defaults", "upgrade/pre-upgrade"]
    plays = [{"import_playbook": "nodename.kube.names"}, {"hosts": "w1", "become": True, "roles": roles}]
    playbook.write_text(json.dumps(plays))
    env = {"ANSIBLE_ROLES_PATH": Path(KUBESPRAY, "roles"), "ANSIBLE_ALLOW_BROKEN_CONDITIONALS": "1"}
    try:
        run = site.play(playbook, "--limit=w1", env=env, bin_dir="/usr/bin", drain_grace_period=5)
        assert run.code == 0, run.output
        assert cordoned(site.nodes()) == {NAMES["w1"]}
        assert NAMES["w1"] not in web_pods(site).values()
    finally:
        site.lab.kubectl("uncordon", NAMES["w1"])


# It needs a checkout of kubespray, and is not collected without one.
test_kubespray_drains_the_right_node.__test__ = bool(KUBESPRAY)
