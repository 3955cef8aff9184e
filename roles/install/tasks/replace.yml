---
- name: Show what is in the new hosts' way # noqa: run-once[task] var-naming[no-role-prefix]
  nodename.kube.step:
    do: install.plan_replacement
  run_once: true
  register: __remove_plan

- name: Remove the dead Nodes and their etcd members
  ansible.builtin.import_role:
    name: nodename.kube.remove
    tasks_from: dead
