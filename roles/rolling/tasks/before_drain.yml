---
- name: Make sure that the host may go down
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

- name: Run nodename_tasks_before_drain
  ansible.builtin.include_tasks: "{{ __resolve_node.hooks.before_drain }}"
