---
- name: Compare the hosts with the settings
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [reconfigure]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: reconfigure
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide

    - name: Check
      ansible.builtin.import_role:
        name: nodename.kube.reconfigure
        tasks_from: check

- name: Reconfigure the hosts in turn
  ansible.builtin.import_playbook: parts/rollout.yml
  vars:
    __resolve_workflow: reconfigure
  tags: [reconfigure]

- name: Update the cluster's own settings
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [reconfigure]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: reconfigure
  tasks:
    - name: Finish
      ansible.builtin.import_role:
        name: nodename.kube.reconfigure
        tasks_from: finish
