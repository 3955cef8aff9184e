---
- name: Find the targets' Nodes and drain them
  ansible.builtin.import_tasks: targets.yml
  vars:
    __drain_operation: drain
