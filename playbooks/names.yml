---
- name: Decide the node names
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: names
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        rolespec_validate: false

    - name: Report
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: report
