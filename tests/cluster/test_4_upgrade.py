import contextlib

from tests.cluster.main_cluster import DNS, NAMES, nameservers, provider_id, service_keeps_answering, web_pods
from tests.cluster.site import cordoned, is_ready, undrainable
from tests.support.kubernetes import NEW, OLD


def versions(site):
    nodes = site.nodes()
    return {host: nodes[name]["status"]["nodeInfo"]["kubeletVersion"] for host, name in NAMES.items()}


def test_steps_that_are_not_allowed_are_refused(site):
    site.play("upgrade", kube_version="1.35.0").fails("skips a minor version", "Nothing was changed")
    site.play("upgrade", "--limit=kube_node", kube_version=NEW).fails("newer than the API server")
    assert site.play("upgrade", "--check", "--limit=cp1", kube_version=NEW).ok().says("apt packages can be had").changed
    site.play("upgrade", "--check", "--limit=cp1", kube_version="1.34.99").fails("it has no kubeadm 1.34.99")
    assert {site.output(host, "kubeadm version -o short") for host in NAMES} == {OLD}
    assert cordoned(site.nodes()) == set()


def test_control_planes_upgrade_across_a_kill(site):
    """The strategy has changed since the install, and renames nothing."""
    site.hosts["cp1"]["nodename_strategy"] = "short"
    # The foreign cluster's upgrade restarts etcd. Here that would only add minutes.
    site.vars["nodename_upgrade_args"] = "--etcd-upgrade=false"
    site.lab.kubectl("cordon", NAMES["cp2"])
    second = []

    def after_the_drain(output):
        if "Run kubeadm upgrade" in output and not second:
            second.append(site.play("upgrade", "--limit=cp2", kube_version=NEW))
        return output.count("Install the programs") > 1

    site.kill("upgrade", kube_version=NEW, when=after_the_drain)
    second[0].fails("cp2: another run holds the cluster's control planes: upgrade")
    assert cordoned(site.nodes()) == {NAMES["cp1"], NAMES["cp2"]}
    assert site.audit("--limit=cp1")[1]["cp1"] >= {"upgrade_unfinished", "cordon_left"}

    site.play("upgrade", "--limit=kube_control_plane", kube_version=NEW).ok()

    assert site.output("cp2", "stat -c '%a %U' /var/backups/nodename/etcd-*-upgrade.db") == "600 root"
    del site.hosts["cp1"]["nodename_strategy"], site.vars["nodename_upgrade_args"]
    assert versions(site) == {"cp1": NEW, "cp2": NEW, "w1": OLD, "w2": OLD}
    assert cordoned(site.nodes()) == {NAMES["cp2"]}
    site.lab.kubectl("uncordon", NAMES["cp2"])


@contextlib.contextmanager
def w1_cannot_be_drained(site):
    site.hosts["w1"].update(drain_timeout="15s", drain_retries=0)
    try:
        with undrainable(site, NAMES["w1"]):
            yield
    finally:
        del site.hosts["w1"]["drain_timeout"], site.hosts["w1"]["drain_retries"]


def test_a_second_run_is_kept_off_the_host_and_the_audit_is_not(site):
    def meet(output):
        if "Pausing for" in output:
            site.play("rename", nodename_hosts="w1", kube_node_name="new").fails(
                "w1: another run holds the host: upgrade"
            )
            assert site.audit("--limit=w1")[1] == {"w1": {"version_differs"}}
        return "Pausing for" in output

    pid = site.kubelet_pid("w1")
    site.kill("upgrade", "--limit=w1", kube_version=NEW, upgrade_node_pause_seconds=600, when=meet)
    assert site.kubelet_pid("w1") == pid
    assert "upgrade" in site.output("w1", "cat /run/nodename/holder.json")  # the next test takes it over


def test_a_budget_blocks_the_drain_and_stops_the_rollout(site):
    with w1_cannot_be_drained(site):
        run = site.play("upgrade", kube_version=NEW)
    run.fails("w1: cannot drain", "default/stubborn-", "PodDisruptionBudget", "was uncordoned")
    assert cordoned(site.nodes()) == set()
    assert versions(site) == {"cp1": NEW, "cp2": NEW, "w1": OLD, "w2": OLD}
    assert site.output("w2", "kubeadm version -o short") == OLD


def test_under_load_a_worker_finishes_although_another_of_its_batch_fails(site):
    site.rolled_out("deployment/web")
    site.rolled_out("daemonset/kube-proxy", "--namespace=kube-system")
    site.hosts["w2"]["upgrade_node_pause_seconds"] = 2
    with w1_cannot_be_drained(site), service_keeps_answering(site):
        run = site.play("upgrade", kube_version=NEW, nodename_serial=2, upgrade_node_post_upgrade_pause_seconds="1s")
    del site.hosts["w2"]["upgrade_node_pause_seconds"]
    run.fails("Pausing for 2 seconds", "w1: cannot drain", "Pausing for 1 seconds", "The rollout stops, as w1 failed")
    assert cordoned(site.nodes()) == set()
    assert versions(site) == {"cp1": NEW, "cp2": NEW, "w1": OLD, "w2": NEW}


def test_the_last_worker_upgrades_under_load_while_the_first_control_plane_is_out_of_reach(site):
    site.rolled_out("deployment/web")
    site.lab.run("cp1", "systemctl stop ssh")
    try:
        with service_keeps_answering(site):
            site.play("upgrade", "--limit=kube_node", kube_version=NEW).ok()
    finally:
        site.lab.run("cp1", "systemctl start ssh")
    assert set(versions(site).values()) == {NEW}


def test_names_provider_ids_and_dns_survive(site):
    nodes = site.nodes()
    assert set(nodes) == set(NAMES.values())
    assert all(is_ready(nodes[name]) for name in nodes)
    assert cordoned(nodes) == set()
    assert {host: nodes[name]["spec"]["providerID"] for host, name in NAMES.items()} == {
        host: provider_id(site, host) for host in NAMES
    }
    site.rolled_out("deployment/web")
    assert [nameservers(site, pod) for pod in web_pods(site)] == [DNS, DNS]
    assert site.output("w1", "apt-mark showhold").split() == ["kubeadm", "kubectl", "kubelet"]
    assert site.audit()[1] == {}


def test_an_upgraded_cluster_is_left_alone(site):
    assert site.play("upgrade", kube_version=NEW).ok().changed == 0
