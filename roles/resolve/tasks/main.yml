---
# Tagged always, or --tags would run another playbook without the names.
- name: Decide each host's node name
  ansible.builtin.import_tasks: decide.yml
  tags: [always]
