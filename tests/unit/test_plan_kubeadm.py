import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from tests.support import layouts
from tests.support.steps import configure

INIT, JOIN = "/etc/kubernetes/kubeadm-init.yaml", "/etc/kubernetes/kubeadm-join.yaml"
TOKEN, HASH = "abcdef.0123456789abcdef", f"sha256:{'ab' * 32}"
DISCOVERY = {"nodename_api_endpoint": "api.example", "nodename_join_token": TOKEN, "nodename_ca_cert_hash": HASH}


def documents(host, path):
    return {document["kind"]: document for document in yaml.safe_load_all(host.read(path))}


def extra_args(**args):
    return {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": args}}}


def test_the_first_control_plane_inits_and_the_others_join(sandbox):
    sandbox.vars.update(DISCOVERY, nodename_cluster_dns="169.254.20.10,10.96.0.10")
    first, second = (sandbox.add(name, "kube_control_plane") for name in ("cp1", "cp2"))
    worker = sandbox.add("w")
    for host, path in ((first, INIT), (second, JOIN), (worker, JOIN)):
        assert configure(host, "kubeadm") == {path}
        assert host.path(path).stat().st_mode & 0o777 == 0o600
        own, *shared = documents(host, path).values()
        assert own["nodeRegistration"]["name"] == host.ec2_name
        assert ("controlPlane" in own) == (host is second)
        assert host.short not in str(shared)
        assert host.provider_id not in str(shared)
    assert documents(first, INIT)["KubeletConfiguration"]["clusterDNS"] == ["169.254.20.10", "10.96.0.10"]
    assert documents(worker, JOIN)["JoinConfiguration"]["discovery"] == {
        "bootstrapToken": {"apiServerEndpoint": "api.example:6443", "token": TOKEN, "caCertHashes": [HASH]}
    }


@pytest.mark.parametrize(("version", "api"), [("1.30.14", "v1beta3"), ("v1.31.0", "v1beta4")])
@pytest.mark.parametrize("name", ["0123", "1e3", "no", "null", "1.30"])
def test_the_format_follows_the_version_and_names_stay_text(sandbox, version, api, name):
    overrides = extra_args(v=2, x=True, y=["a", "b"], z=None)
    host = sandbox.add("w", kube_version=version, kube_node_name=name, nodename_kubeadm_overrides=overrides)
    configure(host, "kubeadm")
    join = documents(host, JOIN)["JoinConfiguration"]
    args = {"hostname-override": name, "provider-id": host.provider_id, "v": "2", "x": "true", "y": "a,b", "z": ""}
    listed = [{"name": key, "value": value} for key, value in args.items()]
    assert join["apiVersion"] == f"kubeadm.k8s.io/{api}"
    assert join["nodeRegistration"] == {"name": name, "kubeletExtraArgs": args if api == "v1beta3" else listed}
    assert f'name: "{name}"' in host.read(JOIN) or f"name: '{name}'" in host.read(JOIN)


@pytest.mark.parametrize(
    "overrides",
    [
        {"InitConfiguration": {"nodeRegistration": {"name": "x"}}},
        {"JoinConfiguration": {"nodeRegistration": {"name": ""}}},
        {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": [{"name": "--provider-id", "value": "x"}]}}},
        extra_args(hostname_override="x"),
        extra_args(**{"hostname-override": ""}),
        {"KubeProxyConfiguration": {"hostnameOverride": "x"}},
        {"kubeletconfiguration": {"providerID": "x"}},
    ],
)
def test_overrides_may_not_set_a_name(sandbox, overrides):
    with pytest.raises(NodenameError, match="may not set a name"):
        configure(sandbox.add("w", nodename_kubeadm_overrides=overrides))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"kube_version": 1.30}, "read as a number"),
        ({"kube_version": "1.30"}, "a full version"),
        ({"kube_version": ""}, "kube_version is not set"),
        ({"kube_version": "1.21.0"}, "oldest"),
        ({"nodename_join_token": TOKEN}, "needs nodename_api_endpoint"),
        ({**DISCOVERY, "nodename_join_token": f"{TOKEN}x"}, "nodename_join_token is set, but must be"),
        ({"nodename_kubeadm_overrides": {"networking": {}}}, "has the entry 'networking'"),
        ({"nodename_kubeadm_overrides": {"JoinConfiguration": {"nodeRegistration": []}}}, "not a mapping"),
        (
            {"nodename_kubeadm_overrides": {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": ["v"]}}}},
            "shape",
        ),
    ],
)
def test_bad_settings_are_named(sandbox, variables, message):
    with pytest.raises(NodenameError, match=message) as error:
        configure(sandbox.add("w", **variables))
    assert TOKEN not in str(error.value)


def test_a_changed_token_and_a_loose_mode_are_put_right(sandbox):
    host = sandbox.add("w", **DISCOVERY)
    configure(host, "kubeadm")
    host.vars["nodename_join_token"] = token = TOKEN.replace("a", "z")
    assert configure(host, "kubeadm") == {JOIN}
    host.join(host.ec2_name).path(JOIN).chmod(0o644)
    assert configure(host, "kubeadm") == {JOIN}
    assert (token in host.read(JOIN), host.path(JOIN).stat().st_mode & 0o777) == (True, 0o600)


def test_the_users_own_file_gets_the_name_and_keeps_the_rest(sandbox):
    path = "/etc/kubernetes/kubeadm-config.yaml"
    text = f"""---
kind: ClusterConfiguration
---
kind: JoinConfiguration
discovery: {{tlsBootstrapToken: {TOKEN}}}
nodeRegistration:
  name: old  # mine
  kubeletExtraArgs:
  - name: hostname-override
    value: old
"""
    host = sandbox.add("w").write(path, text)
    configure(host, "kubeadm")
    assert host.read(path) == text.replace("old", host.ec2_name)


def test_the_users_file_under_our_name_is_not_replaced(sandbox):
    with pytest.raises(NodenameError, match=r"was not written by nodename\.kube"):
        configure(sandbox.add("w").write(JOIN, "kind: JoinConfiguration\n"))


@pytest.mark.parametrize("layout", ["kubespray", "al2", "nodeadm"])
def test_other_installers_get_no_file(sandbox, layout):
    assert configure(layouts.lay(sandbox.add("w"), layouts.LAYOUTS[layout]()), "kubeadm") == set()
