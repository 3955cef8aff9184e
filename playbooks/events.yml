---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [events]

- name: Handle a queue of AWS events
  hosts: localhost
  gather_facts: false
  tags: [events]
  tasks:
    - name: Handle the events
      ansible.builtin.import_role:
        name: nodename.kube.events
        tasks_from: main
        rolespec_validate: false
