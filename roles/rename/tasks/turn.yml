---
- name: Work out what is left to do
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide

- name: Call off a rename that has destroyed nothing
  ansible.builtin.include_tasks: call_off.yml
  when: __resolve_node.plan.call_off and not __resolve_node.check

- name: Rename the host
  ansible.builtin.include_tasks: host.yml
  when: __resolve_node.plan.pending and not __resolve_node.check
