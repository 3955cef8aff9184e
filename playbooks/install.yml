---
- name: Decide the node names and install the programs
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: install
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        rolespec_validate: false

    - name: Install the programs
      ansible.builtin.import_role:
        name: nodename.kube.install
        rolespec_validate: false

    - name: Configure all hosts at once
      ansible.builtin.import_tasks: tasks/configure_all.yml

- name: Configure the hosts in batches
  ansible.builtin.import_playbook: parts/configure_batches.yml

- name: Start or join the control planes, one at a time
  hosts: ["{{ __nodename_hosts }}", "&{{ __nodename_control_planes }}"]
  gather_facts: false
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Enter the cluster
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: enter

# A batch's tokens are made together, and must last until its last host has joined.
- name: Join the workers
  hosts: ["{{ __nodename_hosts }}", "!{{ __nodename_control_planes }}"]
  gather_facts: false
  strategy: linear
  vars_files: [vars/hosts.yml]
  serial: "{{ __nodename_join_batch }}"
  tasks:
    - name: Enter the cluster
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: enter

- name: Wait for the Nodes
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  strategy: linear
  vars_files: [vars/hosts.yml]
  tasks:
    - name: Finish
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: finish
