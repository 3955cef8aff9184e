---
- name: Check every host before the first goes down
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  strategy: linear
  vars_files: [../vars/hosts.yml]
  any_errors_fatal: true
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide

    - name: Keep the batch sizes
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: batches

- name: Take the hosts down in turn
  ansible.builtin.import_playbook: rollout.yml
