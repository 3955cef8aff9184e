import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._components import cluster_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._components.kube_proxy_plan import with_override
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._naming import identity

FLAG = "--hostname-override=$(NODE_NAME)"
FROM_NODE = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}


def cluster(**parts):
    return Cluster("cp", parts=parts)


def config_map(text):
    return {"name": "shared", "key": "config", "text": text}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((["kube-proxy"], []), (["kube-proxy", FLAG], [])),
        (([], ["--v=2"]), ([], ["--v=2", FLAG])),
        ((["kube-proxy", "--hostname-override", "a", "--v=2"], []), (["kube-proxy", FLAG, "--v=2"], [])),
        ((["kube-proxy", "--hostname_override=a"], ["--hostname-override=b"]), (["kube-proxy"], [FLAG])),
    ],
)
def test_one_flag_is_left(before, after):
    assert tuple(with_override(*before, "$(NODE_NAME)", "here").values()) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("kube-proxy", f"kube-proxy {FLAG}"),
        ("kube-proxy --v=2 --hostname-override=a 1>>/log 2>&1", f"kube-proxy {FLAG} --v=2 1>>/log 2>&1"),
        ("kube-proxy --hostname-override $(hostname -f) --v=2", f"kube-proxy {FLAG} --v=2"),
        ("mkdir /run/kube-proxy && /bin/kube-proxy --v=2", f"mkdir /run/kube-proxy && /bin/kube-proxy {FLAG} --v=2"),
        ('exec kube-proxy \\\n --hostname-override="$A" \\\n --v=2', f"exec kube-proxy {FLAG} \\\n \\\n --v=2"),
    ],
)
def test_a_script_keeps_all_else(before, after):
    repaired = with_override(["/bin/sh", "-ec"], [before], "$(NODE_NAME)", "here")
    assert repaired == {"command": ["/bin/sh", "-ec"], "args": [after]}


def test_what_is_right_or_absent_needs_no_repair():
    container = {"index": 0, "command": ["kube-proxy", FLAG], "args": [], "env": [FROM_NODE]}
    assert identity.follows_node(container)
    right = cluster(
        kube_proxy=container,
        kube_proxy_config=config_map('hostnameOverride: ""\n'),
        kubelet_config=config_map("clusterDNS:\n- 10.96.0.10\n"),
    )
    for each in (right, cluster()):
        assert [*cluster_plan.kube_proxy(each), *cluster_plan.kubelet(each, [])] == []


def test_a_repair_holds_no_other_variable():
    env = [{"name": "HTTPS_PROXY", "value": "http://me:s3cret@proxy"}]
    (repair,) = cluster_plan.kube_proxy(cluster(kube_proxy={"index": 0, "command": [], "args": [], "env": env}))
    assert FLAG in repair.after
    assert "s3cret" not in str(repair)


def test_a_bad_shared_server_names_the_config_map():
    with pytest.raises(NodenameError, match=r"kube-system/shared: .*'dns' is not an IP address"):
        list(cluster_plan.kubelet(cluster(kubelet_config=config_map("clusterDNS: [dns]\n")), []))


def test_a_config_map_is_mended_in_the_document_of_its_kind():
    other = "kind: Note\nhostnameOverride: a\nproviderID: a\n---\n"
    proxy = other + "kind: KubeProxyConfiguration\nhostnameOverride: {}\n"
    kubelet = other + "kind: KubeletConfiguration\nproviderID: {}\n"
    seen = cluster(kube_proxy_config=config_map(proxy.format("b")), kubelet_config=config_map(kubelet.format("b")))
    repairs = [*cluster_plan.kube_proxy(seen), *cluster_plan.kubelet(seen, [])]
    assert [repair.after for repair in repairs] == [proxy.format('""'), kubelet.format('""')]


@pytest.mark.parametrize("value", ["$(echo $(uname -n) | tr A-Z a-z)", "${NODE:-a b}", "\\\n  `uname -n`"])
def test_a_script_loses_the_whole_of_a_substitution(value):
    repaired = with_override(["sh", "-c"], [f"kube-proxy --hostname-override {value} --v=2"], "$(NODE_NAME)", "here")
    assert repaired["args"] == [f"kube-proxy {FLAG} --v=2"]
