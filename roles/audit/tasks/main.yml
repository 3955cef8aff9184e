---
- name: Read the hosts and the cluster
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: gather
  vars:
    __resolve_workflow: audit

- name: Compare the names # noqa: run-once[task]
  nodename.kube.step:
    do: audit.run
  run_once: true
  any_errors_fatal: true
  register: __audit_result
  vars:
    __resolve_workflow: audit

- name: Conclude
  ansible.builtin.import_tasks: conclude.yml
