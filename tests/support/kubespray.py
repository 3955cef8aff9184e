"""A stand-in for kubespray: a collection with its role default for the name, and a play that saves what it sees."""

import json
import os

from tests.support.ansible import ROOT

DEFAULTS = {"kube_override_hostname": "{{ inventory_hostname }}", "kubelet_custom_flags": []}
SEEN = "{{ {'name': kube_override_hostname, 'flags': kubelet_custom_flags} | to_json }}"


class Kubespray:
    """Its playbook is kubernetes_sigs.kubespray.cluster. Give `env` to the runs that use it."""

    def __init__(self, folder):
        self.out = folder / "seen"
        collection = folder / "collections/ansible_collections/kubernetes_sigs/kubespray"
        save = {"ansible.builtin.copy": {"content": SEEN, "dest": f"{self.out}/{{{{ inventory_hostname }}}}"}}
        play = {
            "hosts": "all:!bastion",
            "gather_facts": False,
            "serial": 2,
            "roles": ["kubernetes_sigs.kubespray.kubespray_defaults"],
            "tasks": [{**save, "tags": ["node"]}],
        }
        for path, data in {
            "roles/kubespray_defaults/defaults/main.yml": DEFAULTS,
            "playbooks/cluster.yml": [play],
        }.items():
            (collection / path).parent.mkdir(parents=True)
            (collection / path).write_text(json.dumps(data))
        self.out.mkdir()
        self.env = {"ANSIBLE_COLLECTIONS_PATH": f"{ROOT / '.collections'}{os.pathsep}{folder / 'collections'}"}

    def seen(self, key="name"):
        return {path.name: json.loads(path.read_text())[key] for path in self.out.iterdir()}
