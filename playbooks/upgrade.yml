---
- name: Check that the upgrade is safe
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [upgrade]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: upgrade
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide

    - name: Check
      ansible.builtin.import_role:
        name: nodename.kube.upgrade
        tasks_from: check

- name: Upgrade the hosts in turn
  ansible.builtin.import_playbook: parts/rollout.yml
  vars:
    __resolve_workflow: upgrade
  tags: [upgrade]

- name: Sum up
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [upgrade]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  tasks:
    - name: Tell the instances that join at boot
      ansible.builtin.import_role:
        name: nodename.kube.upgrade
        tasks_from: publish
      vars:
        __resolve_workflow: upgrade

    - name: Report
      ansible.builtin.import_role:
        name: nodename.kube.upgrade
        tasks_from: report
