---
- name: Work out what is left to do
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    rolespec_validate: false
  vars:
    __resolve_purpose: rename

- name: Rename the host
  ansible.builtin.include_tasks: host.yml
  when: __resolve_node.plan.pending and not ansible_check_mode
