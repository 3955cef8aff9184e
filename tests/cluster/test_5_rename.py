import json

from tests.cluster.main_cluster import NAMES, etcd_members, provider_id, service_keeps_answering
from tests.cluster.site import cordoned, is_ready, undrainable, web

RECORD = "/var/lib/nodename/rename.json"
SECCOMP = "/var/lib/kubelet/seccomp/own.json"
STATIC_POD = "/etc/kubernetes/manifests/own.yaml"


def exists(site, host, path):
    return not site.lab.run(host, f"test -e {path}", check=False).returncode


def test_what_cannot_work_is_refused_up_front(site):
    site.play("rename", nodename_hosts="w1", kube_node_name=NAMES["cp1"]).fails("is in use", "Nothing was changed")
    terms = [{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [NAMES["w1"]]}]}]
    volume = {
        "capacity": {"storage": "1Mi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": "/tmp"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
    }
    site.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": volume},
        web("bound", 0, nodeName=NAMES["w1"]),
    )
    try:
        options = {"nodename_hosts": "w1", "kube_node_name": "new"}
        site.play("rename", **options).fails("PersistentVolume disk", "Deployment default/bound")
        run = site.play("rename", "--check", nodename_rename_accept_bound=True, **options)
    finally:
        site.lab.kubectl("delete", "persistentvolume/disk", "deployment/bound")
    run.ok().says(f"w1: {NAMES['w1']} -> new", f"drain {NAMES['w1']}", "join as the worker new")
    assert set(site.nodes()) == set(NAMES.values())
    assert cordoned(site.nodes()) == set()
    assert not exists(site, "w1", RECORD)


def test_a_resumed_rename_drains_again_and_reads_the_node_again(site):
    """The full disk is a small one under the stash. The next test finishes this rename."""
    lab, old, pid = site.lab, NAMES["w1"], site.kubelet_pid("w1")
    options = {"nodename_hosts": "w1", "nodename_strategy": "short"}
    lab.run("w1", "mount -t tmpfs -o size=64k tmpfs /var/lib/nodename; head -c 1M /dev/zero >/var/lib/kubelet/large")
    try:
        site.play("rename", **options).fails("No space left on device")
    finally:
        lab.run("w1", "umount /var/lib/nodename; rm /var/lib/kubelet/large")
    assert (cordoned(site.nodes()), site.kubelet_pid("w1")) == (set(), pid)

    site.kill("rename", when=lambda output: output.count("Read what carries") > 1, **options)
    lab.kubectl("uncordon", old)
    lab.kubectl("label", "node", old, "added=later")
    with undrainable(site, old):
        site.play("rename", drain_timeout="5s", drain_retries=0, **options).fails("default/stubborn-", "was uncordoned")
    assert site.kubelet_pid("w1") == pid
    assert json.loads(site.output("w1", f"cat {RECORD}"))["node"]["labels"]["added"] == "later"
    site.rolled_out("deployment/web")


def test_a_worker_is_renamed_under_load_across_kills(site):
    lab, old, new = site.lab, NAMES["w1"], "ip-10-77-0-13"
    lab.kubectl("label", "node", old, "node-role.kubernetes.io/batch=", "team=blue")
    lab.kubectl("annotate", "node", old, "example.com/note=$(kept) {{ as_text }}")
    lab.kubectl("taint", "node", old, "special=yes:PreferNoSchedule")
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "own"},
        "spec": web("own", 1)["spec"]["template"]["spec"],
    }
    lab.run("w1", f"mkdir -p $(dirname {STATIC_POD}); cat >{STATIC_POD}", stdin=json.dumps(pod))
    lab.run("w1", f"mkdir -p $(dirname {SECCOMP}); echo {{}} >{SECCOMP}")
    before = site.nodes()[old]
    site.hosts["w1"]["nodename_strategy"] = "short"

    with service_keeps_answering(site):
        for step in ("Stop the kubelet and drop the old identity", "Get a short-lived token", "Put back the user"):
            site.kill("rename", nodename_hosts="w1", when=lambda output, step=step: step in output)
            assert json.loads(site.output("w1", f"cat {RECORD}"))["node"]["labels"]["team"] == "blue"
        site.play("configure").fails("w1: a rename is unfinished")
        site.play("rename", nodename_hosts="w1").ok()

    nodes = site.nodes()
    node = nodes[new]
    assert old not in nodes
    assert is_ready(node)
    assert node["metadata"]["labels"] == {**before["metadata"]["labels"], "kubernetes.io/hostname": new}
    assert node["metadata"]["annotations"]["example.com/note"] == "$(kept) {{ as_text }}"
    ours = {key: value for key, value in node["metadata"]["annotations"].items() if key.startswith("nodename.kube/")}
    assert ours == {"nodename.kube/account": "123456789012"}
    assert [taint for taint in node["spec"]["taints"] if taint["key"] == "special"] == before["spec"]["taints"]
    assert (node["spec"]["providerID"], node["spec"]["podCIDR"]) == (provider_id(site, "w1"), before["spec"]["podCIDR"])
    assert cordoned(nodes) == set()
    assert exists(site, "w1", STATIC_POD)
    assert exists(site, "w1", SECCOMP)
    assert not exists(site, "w1", RECORD)
    assert site.play("rename", nodename_hosts="w1").ok().changed == 0


def test_the_second_control_plane_is_renamed_across_a_kill_and_stays_cordoned(site):
    old, new = NAMES["cp2"], "second-control-plane"
    site.lab.kubectl("cordon", old)
    before = site.nodes()[old]
    site.hosts["cp2"]["kube_node_name"] = new

    site.kill("rename", nodename_hosts="cp2", when=lambda output: "Stop the kubelet and drop" in output)
    site.play("rename", nodename_hosts="cp2").ok()

    nodes = site.nodes()
    assert old not in nodes
    assert is_ready(nodes[new])
    assert cordoned(nodes) == {new}
    assert nodes[new]["metadata"]["labels"] == {**before["metadata"]["labels"], "kubernetes.io/hostname": new}
    assert "node-role.kubernetes.io/control-plane" in [taint["key"] for taint in nodes[new]["spec"]["taints"]]
    assert etcd_members(site) == {NAMES["cp1"], new}
    assert site.audit()[1] == {}
