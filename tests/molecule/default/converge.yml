---
- name: Converge
  ansible.builtin.import_playbook: nodename.kube.configure
