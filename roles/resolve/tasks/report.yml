---
- name: List the variables that the installers of k3s and RKE2 read # noqa: run-once[task]
  nodename.kube.step:
    do: names.list_variables
  run_once: true
  any_errors_fatal: true
  register: __resolve_variables
  no_log: true
  tags: [always]

# A loop over the values would print a line for each that it hides.
- name: Set those variables
  ansible.builtin.include_tasks: set_variable.yml
  loop: "{{ __resolve_variables.variables.keys() | list }}"
  loop_control:
    loop_var: __resolve_variable
  tags: [always]

- name: Show the names # noqa: run-once[task]
  nodename.kube.step:
    do: names.report
  run_once: true
  any_errors_fatal: true
  tags: [always]
