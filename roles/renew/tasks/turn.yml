---
- name: Work out what is left to do, from the host and the cluster as they are now
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide

- name: Renew the host
  ansible.builtin.include_tasks: "{{ 'control_plane' if __resolve_node.control_plane else 'worker' }}.yml"
  when: __resolve_node.plan.pending
