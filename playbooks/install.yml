---
- name: Decide the node names and install the programs
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [install]
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: install
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide

    - name: Go on without the hosts that do not answer
      ansible.builtin.meta: end_host
      when: __resolve_node.left_out is defined

    - name: Install the programs
      ansible.builtin.import_role:
        name: nodename.kube.install
        rolespec_validate: false

    - name: Keep the batch sizes
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: batches
      vars:
        __resolve_later: "{{ __preview_plan.later | default({}) if __resolve_node.check else {} }}"

    - name: Configure all hosts at once
      ansible.builtin.import_tasks: tasks/configure_all.yml

- name: Configure the hosts in batches
  ansible.builtin.import_playbook: parts/configure_batches.yml
  tags: [install]

- name: Start or join the control planes, one at a time
  hosts: ["{{ __nodename_hosts }}", "&{{ __nodename_control_planes }}", "{{ __nodename_remaining }}"]
  gather_facts: false
  tags: [install]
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
  hosts: ["{{ __nodename_hosts }}", "!{{ __nodename_control_planes }}", "{{ __nodename_remaining }}"]
  gather_facts: false
  tags: [install]
  strategy: linear
  vars_files: [vars/hosts.yml]
  serial: "{{ __nodename_join_batch }}"
  tasks:
    - name: Enter the cluster
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: enter

- name: Wait for the Nodes
  hosts: ["{{ __nodename_hosts }}", "{{ __nodename_remaining }}"]
  gather_facts: false
  tags: [install]
  strategy: linear
  vars_files: [vars/hosts.yml]
  tasks:
    - name: Finish
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: finish

- name: Report the hosts that could not be installed
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [install]
  vars_files: [vars/hosts.yml]
  tasks:
    - name: Fail for a host that neither answers nor has a Node
      ansible.builtin.fail:
        msg: >-
          {{ inventory_hostname }}: {{ __resolve_node.left_out }} The other hosts were installed. Bring it back, or
          take it out of the inventory.
      when: __resolve_node.missed | default(false)

- name: Sum up
  hosts: "{{ __nodename_sizes.first | default('!all') }}"
  gather_facts: false
  tags: [install]
  vars_files: [vars/hosts.yml]
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: report
