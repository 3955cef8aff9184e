---
- name: Read the Nodes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: cluster

- name: Find the dead Nodes # noqa: run-once[task] var-naming[no-role-prefix]
  nodename.kube.step:
    do: prune.plan
  run_once: true
  register: __remove_plan

- name: Remove the dead Nodes and their etcd members
  ansible.builtin.import_role:
    name: nodename.kube.remove
    tasks_from: dead
