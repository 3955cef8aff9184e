---
- name: Read the hosts and the cluster
  ansible.builtin.import_tasks: gather.yml

- name: Decide and check the names # noqa: run-once[task]
  nodename.kube.step:
    do: resolve.decide
  run_once: true
  any_errors_fatal: true
  register: __resolve_fleet

# A module's facts would lose to kubespray's role defaults, or expire with the fact cache. A loop costs less than
# a task on each host, for which Ansible starts a process.
- name: Give each host its result # noqa: run-once[task] var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    __resolve_node: "{{ __resolve_result }}"
    kube_node_name: "{{ __resolve_result.name | default(omit) }}"
    kube_override_hostname: "{{ __resolve_result.name | default(omit) }}"
    nodename_kubelet_flags: "{{ __resolve_result.flags | default(omit) }}"
  loop: "{{ __resolve_fleet.hosts.values() | map('from_json') | list }}"
  loop_control:
    loop_var: __resolve_result
    label: "{{ __resolve_result.host }}"
  delegate_to: "{{ __resolve_result.host | default(inventory_hostname) | string }}"
  delegate_facts: true
  run_once: true
  any_errors_fatal: true
