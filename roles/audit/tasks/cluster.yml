---
- name: Compare the Nodes with the other objects and with EC2 # noqa: run-once[task]
  nodename.kube.step:
    do: audit_cluster.run
  run_once: true
  any_errors_fatal: true
  register: __audit_result
  vars:
    __resolve_workflow: audit_cluster

- name: Conclude
  ansible.builtin.import_tasks: conclude.yml
