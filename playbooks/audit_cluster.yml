---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [always]

- name: Audit the cluster through its API
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Audit
      ansible.builtin.import_role:
        name: nodename.kube.audit
        tasks_from: cluster
        rolespec_validate: false
      tags: [always]
