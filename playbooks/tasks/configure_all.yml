---
# What needs no restart, and so no batches.
- name: Validate kubeadm's files
  ansible.builtin.import_role:
    name: nodename.kube.kubeadm
    tasks_from: validate

- name: Write kubeadm's files
  ansible.builtin.import_role:
    name: nodename.kube.kubeadm
    tasks_from: apply

- name: Repair what the kubelets share
  ansible.builtin.import_role:
    name: nodename.kube.kubelet
    tasks_from: cluster

- name: Repair what the kube-proxies share
  ansible.builtin.import_role:
    name: nodename.kube.kube_proxy
    tasks_from: cluster
