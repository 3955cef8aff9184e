"""The name that reaches a role with kubespray's default for kube_override_hostname."""

import os
from pathlib import Path

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import layout_of
from tests.support.ansible import run
from tests.support.fleet import playbook
from tests.support.kubernetes import NEW, binaries
from tests.support.kubespray import Kubespray

CLUSTER = "kubernetes_sigs.kubespray.cluster"
CHECKOUT = os.environ.get("KUBESPRAY_DIR")


@pytest.fixture
def kubespray(tmp_path):
    return Kubespray(tmp_path)


def test_the_name_holds_with_tags_a_limit_a_fact_cache_and_no_fact_injection(sandbox, kubespray):
    sandbox.add("control", "kube-master")
    worker = sandbox.add("worker", "kube-node", kube_vip_enabled=True)
    sandbox.add("pinned", "kube-node", kube_override_hostname="mine")
    sandbox.add("same", "kube-node", kube_vip_enabled=True, nodename_strategy="inventory")
    cache = sandbox.folder / "cache"
    env = {
        **kubespray.env,
        "ANSIBLE_INJECT_FACT_VARS": "false",
        "ANSIBLE_GATHERING": "smart",
        "ANSIBLE_CACHE_PLUGIN": "jsonfile",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": cache,
    }
    arguments = (playbook(sandbox, "nodename.kube.names", CLUSTER), "--tags", "node", "--limit", "kube-node")
    first = sandbox.play(*arguments, env=env).ok()
    first.says("[WARNING]: worker: kubespray's kube-vip (kube_vip_enabled) ignores kube_override_hostname")
    assert kubespray.seen() == {"worker": worker.ec2_name, "pinned": "mine", "same": "same"}

    worker.vars["nodename_strategy"] = "short"
    sandbox.play(*arguments, env=env).ok()
    assert kubespray.seen()["worker"] == worker.short


def test_a_separate_command_gets_the_name_from_host_vars(sandbox, kubespray):
    worker = sandbox.add("worker", kubelet_custom_flags="{{ nodename_kubelet_flags }}")
    sandbox.play("names", nodename_write_host_vars=True).ok()
    sandbox.play(Path(CLUSTER), env=kubespray.env).ok()
    assert kubespray.seen() == {"worker": worker.ec2_name}
    assert kubespray.seen("flags") == {"worker": [f"--provider-id={worker.provider_id}"]}


def render_kubesprays_own_templates(sandbox, roles):
    """Only the roles' variables are loaded, so none of their tasks runs. The templates need netaddr."""
    templates = {
        "kubelet.env": "kubernetes/node/templates/kubelet.env.v1beta1.j2",
        "kubeadm-config.yaml": "kubernetes/control-plane/templates/kubeadm-config.v1beta4.yaml.j2",
        "kubeadm-client.conf": "kubernetes/kubeadm/templates/kubeadm-client.conf.j2",
    }
    names = [
        "kubespray_defaults",
        "network_plugin/calico_defaults",
        *(f"kubernetes/{name}" for name in ("node", "kubeadm_common", "kubeadm", "control-plane")),
    ]
    copies = [sandbox.folder / "roles" / name for name in names]
    for name, copy in zip(names, copies):
        copy.mkdir(parents=True)
        for part in ("defaults", "vars"):
            if (roles / name / part).exists():
                (copy / part).symlink_to(roles / name / part)
    tasks = [
        {
            "ansible.builtin.template": {
                "src": str(roles / source),
                "dest": f"{{{{ nodename_root }}}}/etc/kubernetes/{name}",
            }
        }
        for name, source in templates.items()
    ]
    # What kubespray's earlier tasks would have found out.
    found = {
        "ssl_ca_dirs": [],
        "main_ip": "10.0.0.1",
        "main_ips": ["10.0.0.1"],
        "main_access_ip": "10.0.0.1",
        "kubeadm_token": "abcdef.0123456789abcdef",
        "kubeadm_discovery_address": "10.0.0.1:6443",
        "kubeadm_certificate_key": "ab" * 32,
        "apiserver_sans": ["{{ kube_override_hostname }}"],
        "etcd_access_addresses": "https://10.0.0.1:2379",
    }
    sandbox.vars.update(found)
    play = {"roles": list(map(str, copies)), "tasks": tasks}
    sandbox.play(playbook(sandbox, "nodename.kube.names", play)).ok()


if CHECKOUT:

    @pytest.mark.peers
    def test_kubesprays_own_templates_pass_kubeadm_with_our_names(sandbox):
        host = sandbox.add("friendly", "kube_control_plane", kubelet_custom_flags="{{ nodename_kubelet_flags }}")
        host.vars["nodename_cluster_dns"] = "169.254.25.10,10.233.0.3"
        host.path("/etc/kubernetes").mkdir(parents=True)
        render_kubesprays_own_templates(sandbox, Path(CHECKOUT).resolve() / "roles")
        for name in ("kubeadm-config.yaml", "kubeadm-client.conf"):
            path = host.path(f"/etc/kubernetes/{name}")
            run(binaries(NEW) / "kubeadm", "config", "validate", "--config", path).ok()
            assert next(yaml.safe_load_all(path.read_text()))["nodeRegistration"]["name"] == host.ec2_name
        layout = layout_of(host.inspect())
        assert layout.name == "kubespray"
        flags = [layout.service.option(flag) for flag in ("hostname-override", "provider-id", "cluster-dns")]
        assert flags == [host.ec2_name, host.provider_id, "169.254.25.10,10.233.0.3"]
