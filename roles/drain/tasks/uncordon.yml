---
- name: Find the targets' Nodes and uncordon them
  ansible.builtin.import_tasks: targets.yml
  vars:
    __drain_operation: uncordon
