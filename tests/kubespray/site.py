"""A lab in which the checkout in KUBESPRAY_DIR builds the cluster."""

import json
import os
import shutil
from pathlib import Path

import yaml

from tests.cluster.lab import images, network
from tests.cluster.site import Site
from tests.kubespray import mirror
from tests.support import ansible, kubernetes
from tests.support.kubernetes import OLD, require

HOSTS = ("cp1", "w1", "w2")
# What the test hosts need of kubespray. The hosts have no registry, and share the machine's kernel, disk and cores.
SETTINGS = {
    "deploy_container_engine": False,
    "download_container": False,
    "kube_network_plugin": "cni",
    "kube_pods_subnet": "10.244.0.0/16",
    "kube_proxy_mode": "iptables",
    "enable_nodelocaldns": False,
    "enable_dns_autoscaler": False,
    "resolvconf_mode": "none",
    "upstream_dns_servers": [network.SWITCH],
    "ping_access_ip": False,
    "etcd_deployment_type": "kubeadm",
    "etcd_image_repo": "registry.k8s.io/etcd",
    "loadbalancer_apiserver": {"address": network.SWITCH, "port": network.API_PORT},
    "apiserver_loadbalancer_domain_name": network.SWITCH,
    "loadbalancer_apiserver_localhost": False,
    # Never drop these two: kubespray would switch off the real machine's swap, and write its conntrack settings.
    "kubelet_fail_swap_on": False,
    "kube_proxy_conntrack_max_per_core": 0,
    "kubelet_swap_behavior": "NoSwap",
    "kubelet_image_gc_high_threshold": 100,
    "eviction_hard": {"nodefs.available": "0%", "imagefs.available": "0%"},
    "kube_cpu_reserved": "0",
    "system_cpu_reserved": "0",
    # There is one control plane. After a restart, the wait for its own lease would outlast kubeadm's health check.
    "kube_kubeadm_controller_extra_args": {"leader-elect": "false"},
    "kube_kubeadm_scheduler_extra_args": {"leader-elect": "false"},  # kubeadm's flag beats the scheduler's file
    # The test pods ignore the signal to stop, and the default gives them five minutes.
    "drain_grace_period": 10,
    "unsafe_show_logs": True,
}


class Sprayed(Site):
    def spray(self, playbook, version, *args, inventory=None, **variables):
        """Run one of kubespray's playbooks behind the line from the manual, with the Ansible that it asks for."""
        checkout = Path(os.environ["KUBESPRAY_DIR"]).resolve()
        path = self.folder / "with-names.yml"
        plays = ["nodename.kube.names", str(checkout / playbook)]
        path.write_text(json.dumps([{"ansible.builtin.import_playbook": play} for play in plays]))
        env = {
            "ANSIBLE_CONFIG": checkout / "ansible.cfg",
            "ANSIBLE_ROLES_PATH": checkout / "roles",
            "ANSIBLE_CACHE_PLUGIN_CONNECTION": self.folder / "facts",
            "ANSIBLE_LOG_PATH": self.folder / "kubespray.log",
        }
        # The hosts may not change the kernel's limits, and only -e beats the task's own value.
        given = json.dumps({"sysctl_minimum_values": {}, **mirror.release(version), **variables})
        program = ansible.ROOT / ".venv-kubespray/bin/ansible-playbook"
        options = ("--become", "--skip-tags=system-packages", "-e", given, *args)
        run = ansible.run(program, path, "-i", inventory or self.inventory(), *options, env=env, timeout=2400)
        assert run.code == 0, run.output[-20000:]
        return run

    def live_inventory(self):
        """The manual's example of the inventory plugin, with the site's settings as the variables of all hosts."""
        folder, access = self.folder / "live", self.lab.write_access(self.folder)
        example = yaml.safe_load((ansible.ROOT / "docs/examples/live-nodes/blue.nodename.yml").read_text())
        example.update(kubeconfig=access["nodename_kubeconfig"], kubectl=access["nodename_kubectl"], compose={})
        (folder / "group_vars").mkdir(parents=True)
        (folder / "group_vars/all.json").write_text(json.dumps({**self.vars, **self.lab.ssh.ansible_vars()}))
        (folder / "blue.nodename.yml").write_text(json.dumps(example))
        return folder / "blue.nodename.yml"


def require_kubespray():
    require(os.environ.get("KUBESPRAY_DIR"), "KUBESPRAY_DIR names no checkout of kubespray")
    require(all(map(shutil.which, ("dbus-daemon", "lsattr", "modinfo"))), "install tests/kubespray/packages.txt")


def sprayed(lab, folder, hosts):
    (etcd,) = [each for each in images.references(kubernetes.install(OLD), OLD) if "/etcd:" in each]
    settings = {"kubelet_custom_flags": "{{ nodename_kubelet_flags }}", "etcd_image_tag": etcd.rpartition(":")[2]}
    return Sprayed(lab, folder, hosts, **settings, **SETTINGS, **mirror.publish(lab))
