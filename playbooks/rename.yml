---
- name: Check every rename before the first begins
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [rename]
  strategy: linear
  vars_files: [vars/hosts.yml, vars/named_hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: rename
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide

    - name: Check
      ansible.builtin.import_role:
        name: nodename.kube.rename
        tasks_from: check

- name: Rename the hosts in turn
  ansible.builtin.import_playbook: parts/rollout.yml
  vars:
    __resolve_workflow: rename
  tags: [rename]

- name: Sum up
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [rename]
  strategy: linear
  vars_files: [vars/hosts.yml, vars/named_hosts.yml]
  any_errors_fatal: true
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: nodename.kube.rename
        tasks_from: report
