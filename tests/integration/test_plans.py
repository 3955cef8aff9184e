"""The plans that --check shows, on test hosts with a recording kubeadm."""

from ansible_collections.nodename.kube.plugins.module_utils._kube.disruption import forecast
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.nodename.kube.plugins.module_utils._kube.node_changes import label
from tests.support.hosts.objects import create_pod
from tests.support.kubernetes import NEW, OLD
from tests.support.pods import protect


def ending(run):
    """What is on the screen between the start of the plan and Ansible's recap."""
    return run.output[run.output.index("\nPlan: ") : run.output.index("PLAY RECAP")]


def state(cluster):
    files = {
        path: path.read_bytes()
        for host in cluster.hosts.values()
        for folder in ("etc", "var/lib", "run", "opt/test/bin")
        for path in host.path(folder).rglob("*")
        if path.is_file()
    }
    return files, cluster.nodes(), cluster.pods(), cluster.commands.take()


def test_an_upgrade_is_planned_and_fails_where_the_real_run_would(cluster):
    cluster.vars.update(nodename_kube_source="binary", nodename_serial="1,2")
    for name in ("cp1", "w1", "w2"):
        cluster.add_joined(name, control_plane=name == "cp1", version=OLD)
    cluster.add_pod("db", cluster.hosts["w2"].ec2_name, {"app": "db"})
    before = state(cluster)

    run = cluster.play("upgrade", "--check").ok()
    run.says(
        f"Plan: upgrade 3 of 3 hosts to {NEW}.",
        f"1 0 cp1 {OLD} {NEW} 2 0 w1 {OLD} {NEW} 3 1 w2 {OLD} {NEW}",
        "Batches: 1 control plane; then 2 workers in 2 batches of 1.",
        "The binaries can be had from http://127.0.0.1",
        "Pods to evict (1): default/db. No PodDisruptionBudget is in the way.",
    )
    assert (run.changed, "TASK [" in ending(run), "Drain the Node" in run.output) == (3, False, False)

    absent = cluster.play("upgrade", "--limit=cp1", kube_version="1.34.99")
    absent.fails("cp1: the binaries of v1.34.99 cannot be had", "kubeadm gave HTTP 404", "Nothing was changed")

    cluster.add_pod("own", cluster.hosts["cp1"].ec2_name, {"app": "own"})
    protect(cluster.api, "own")
    blocked = cluster.play("upgrade", "--check", "--limit=cp1")
    blocked.fails("Plan: upgrade 1", "default/own blocks the eviction of default/own", "real run would fail to drain")
    cluster.api.request("DELETE", "/api/v1/namespaces/default/pods/own")
    assert state(cluster) == before


def test_a_rename_and_a_removal_are_planned_and_stopped_by_a_budget(cluster):
    cluster.add_joined("cp1", control_plane=True)
    worker = cluster.add_joined("w1", node="old")
    cluster.add_pod("db", "old", {"app": "db"})
    protect(cluster.api, "db")
    before = state(cluster)
    renaming = cluster.play("rename", "--check", nodename_hosts="w1", drain_fallback_enabled=True).ok()
    renaming.says(f"1 1 w1: old -> {worker.ec2_name}", "2. drain old", "The fallback would delete these pods")
    assert "TASK [" not in ending(renaming)
    removing = cluster.play("remove", "--check", nodename_hosts="w1")
    removing.fails("Plan: remove 1 live Node.", "1 w1 old drain, reset w1", "The real run would fail to drain old")
    assert state(cluster) == before


def test_the_plan_for_five_hosts_with_ec2s_names_fits_a_small_screen(cluster):
    for number in range(1, 6):
        cluster.add(f"ip-10-0-0-{number}.eu-west-1.compute.internal", control_plane=number == 1)
    env = {"ANSIBLE_STDOUT_CALLBACK": "nodename.kube.brief", "COLUMNS": 80}
    output = cluster.start("install", "--check", env=env).wait().ok().says("Plan: install 5 of 5 hosts.").output
    lines = output.splitlines()
    assert (len(lines) < 24, max(map(len, lines)) <= 80, output.count("compute.internal")) == (True, True, 1), output


def test_an_install_is_planned(cluster):
    cluster.add("cp1", control_plane=True)
    worker, path = cluster.add("w1", programs=None, nodename_kube_source="binary"), cluster.folder / "admin.conf"
    before = state(cluster)
    run = cluster.play("install", "--check", nodename_save_kubeconfig=str(path), nodename_topology_labels=True).ok()
    run.says(
        "Plan: install 2 of 2 hosts.",
        f"{NEW} start the cluster 2 w1 {worker.ec2_name} {NEW} join as a worker",
        f"The programs are already at {NEW} (cp1).",
        "labels would be added (cp1, w1).",
        "API endpoint: ",
        "Pod subnet: none is set. Service subnet: 10.96.0.0/12.",
        f"The admin kubeconfig would be saved as {path}.",
    )
    assert ("TASK [" in ending(run), path.exists(), state(cluster)) == (False, False, before)


def test_a_forecast_for_many_nodes_reads_all_pods_at_once_and_honours_the_selector(api):
    for name, node in (("db", "n3"), ("kept", "n3"), ("elsewhere", "other")):
        create_pod(api, name, node, {"app": name})
    protect(api, "db")
    visits = [{"name": f"n{number}", "ready": True, "selector": "app!=kept", "turn": 0} for number in range(20)]
    found = forecast.read(Kubectl(api.bin / "kubectl", api.kubeconfig), visits)["forecast"]
    assert {node: pods for node, pods in found["pods"].items() if pods} == {"n3": ["default/db"]}
    assert [(each["budget"], each["nodes"], each["blocks"]) for each in found["obstacles"]] == [
        ("default/db", ["n3"], True)
    ]


def test_labels_are_added_once_and_the_users_own_stay(api):
    api.create_node("n", labels={"zone": "mine", "team": "blue"})
    kubectl, wanted = Kubectl(api.bin / "kubectl", api.kubeconfig), {"zone": "a", "region": "r"}
    results = [label(kubectl, "n", wanted, check) for check in (True, False, False)]
    assert [result["done"] for result in results] == [["label n region=r"], ["label n region=r"], []]
    assert "keeps its label zone=mine, although EC2 says a" in results[-1]["notes"][0]
    held = api.find("/api/v1/nodes/n")["metadata"]["labels"]
    assert (held["zone"], held["team"], held["region"]) == ("mine", "blue", "r")
