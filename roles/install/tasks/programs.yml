---
- name: Install the programs
  ansible.builtin.import_role:
    name: nodename.kube.programs
    rolespec_validate: false
  vars:
    __programs_names: [kubeadm, kubelet, kubectl]

- name: Read the host with its unit
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: inspect
