---
- name: Audit the node names
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  tasks:
    - name: Audit
      ansible.builtin.import_role:
        name: nodename.kube.audit
        rolespec_validate: false
      tags: [always]
