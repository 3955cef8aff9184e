---
- name: Run the user's tasks before the drain
  ansible.builtin.include_tasks: before_drain.yml
  when: __resolve_node.hooks.before_drain is defined

- name: Keep the locks through the drain
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock
  vars:
    __resolve_before: drain

- name: Drain the Node
  nodename.kube.step:
    do: "{{ __resolve_workflow }}.drain"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
