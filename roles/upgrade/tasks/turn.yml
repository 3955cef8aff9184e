---
- name: Work out what is left to do, from the host and the cluster as they are now
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide

- name: Upgrade the host
  ansible.builtin.include_tasks: host.yml
  when: __resolve_node.plan.pending
