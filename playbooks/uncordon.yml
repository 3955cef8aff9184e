---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [uncordon]

- name: Uncordon the targets' Nodes
  hosts: localhost
  gather_facts: false
  tags: [uncordon]
  tasks:
    - name: Uncordon
      ansible.builtin.import_role:
        name: nodename.kube.drain
        tasks_from: uncordon
        rolespec_validate: false
