---
- name: Read the hosts
  ansible.builtin.import_tasks: inspect.yml

- name: Read the cluster
  ansible.builtin.import_tasks: cluster.yml
