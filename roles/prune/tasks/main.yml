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

- name: Put the Nodes that are Ready again back into service # noqa: run-once[task]
  nodename.kube.step:
    do: prune.mend
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
  when: __remove_plan.more | length > 0

- name: Remove the dead Nodes and their etcd members
  ansible.builtin.import_role:
    name: nodename.kube.remove
    tasks_from: dead

- name: Show the summary, or in check mode the plan # noqa: run-once[task]
  nodename.kube.step:
    do: prune.report
  run_once: true
