#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Documents the action of the same name, which reads the host and parses its YAML on the controller."""

from __future__ import annotations

DOCUMENTATION = r"""
module: node_identity_facts
short_description: Read the node name and cluster DNS that each component on a host holds
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Reads the kubelet's certificate, its process, its unit and configuration, kubeadm's files, kube-proxy's and
    Calico's, in one remote execution. It needs root, unless O(root) is a folder that the user can read.
  - It reads no EC2 metadata and does not call the Kubernetes API.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Reports what it changed in diff mode.
    support: N/A
    details: The module changes nothing.
options:
  root:
    description: The folder that stands for the host's root. Defaults to the variable C(nodename_root), else V(/).
    type: str
  layout:
    description: Where the kubelet reads its settings. Defaults to the variable C(nodename_layout), else V(auto).
    type: str
    choices: [auto, kubeadm, kubespray, eks, k3s, rke2]
"""

EXAMPLES = r"""
- name: Read what the host holds
  nodename.kube.node_identity_facts:
  become: true

- name: Show the registered name
  ansible.builtin.debug:
    var: ansible_facts.node_identity.registered_name
"""

RETURN = r"""
ansible_facts:
  description: Facts for the host.
  returned: success
  type: dict
  contains:
    node_identity:
      description: What the host holds.
      type: dict
      contains:
        layout:
          description: V(kubeadm), V(kubespray), V(eks), V(k3s), V(rke2), or V(other) for any other way to start it.
          type: str
        hostname:
          description: The operating system's hostname.
          type: str
        registered_name:
          description: The name in the kubelet's client certificate, or null.
          type: str
        names:
          description:
            - One entry for each place that holds a name, with C(component), C(name), C(source) and C(explicit).
              C(explicit) is false where the name rests on the hostname.
            - The components are V(certificate), V(kubelet_running), V(kubelet) (its next start), V(kubeadm),
              V(kube_proxy) and V(cni).
          type: list
          elements: dict
          sample: [{component: kubelet, name: worker-a, source: /etc/default/kubelet, explicit: true}]
        cluster_dns:
          description: The C(servers) of each kubelet C(component), exactly as written, and their C(source).
          type: list
          elements: dict
        provider_id:
          description: The providerID of the kubelet's next start, or an empty string.
          type: str
        not_checked:
          description: By component, why it could not be read.
          type: dict
"""
