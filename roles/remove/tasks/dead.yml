---
- name: Check etcd
  ansible.builtin.import_tasks: check_etcd.yml

- name: Remove the dead Nodes
  ansible.builtin.import_tasks: delete_dead.yml
