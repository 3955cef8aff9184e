---
- name: Show the names # noqa: run-once[task]
  nodename.kube.step:
    do: names.report
  run_once: true
  any_errors_fatal: true
  tags: [always]

- name: List the variables that the installers of k3s and RKE2 read # noqa: run-once[task]
  nodename.kube.step:
    do: names.list_variables
  run_once: true
  any_errors_fatal: true
  register: __resolve_variables
  no_log: true
  tags: [always]

- name: Set those variables # noqa: run-once[task] var-naming
  ansible.builtin.set_fact:
    "{{ __resolve_variable.name }}": "{{ __resolve_variable.value }}"
  loop: "{{ __resolve_variables.variables }}"
  loop_control:
    loop_var: __resolve_variable
  delegate_to: "{{ __resolve_variable.host | default(inventory_hostname) }}"
  delegate_facts: true
  run_once: true
  no_log: true
  tags: [always]
