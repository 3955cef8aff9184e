---
- name: Find the certificates that are due
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [renew]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: renew
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide

    - name: Check
      ansible.builtin.import_role:
        name: nodename.kube.renew
        tasks_from: check

- name: Renew the hosts in turn
  ansible.builtin.import_playbook: parts/rollout.yml
  vars:
    __resolve_workflow: renew
  tags: [renew]

- name: Sum up
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [renew]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: renew
  tasks:
    - name: Finish
      ansible.builtin.import_role:
        name: nodename.kube.renew
        tasks_from: finish
