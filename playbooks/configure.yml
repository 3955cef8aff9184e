---
- name: Decide the node names, and which hosts need a change
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [configure]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: configure
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide

    - name: Keep the batch sizes
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: batches

- name: Write what needs no restart
  hosts: "{{ __nodename_sizes.changing | default(__nodename_hosts) }}"
  gather_facts: false
  tags: [configure]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: configure
  tasks:
    - name: Configure all hosts at once
      ansible.builtin.import_tasks: tasks/configure_all.yml

- name: Configure the hosts in batches
  ansible.builtin.import_playbook: parts/configure_batches.yml
  tags: [configure]
