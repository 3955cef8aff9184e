---
- name: Wait
  ansible.builtin.import_tasks: wait.yml

- name: Uncordon
  ansible.builtin.import_tasks: uncordon.yml
