---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [drain]

- name: Drain the targets' Nodes
  hosts: localhost
  gather_facts: false
  tags: [drain]
  tasks:
    - name: Drain
      ansible.builtin.import_role:
        name: nodename.kube.drain
        tasks_from: main
        rolespec_validate: false
