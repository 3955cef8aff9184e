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

- name: Upgrade the control planes, one at a time
  hosts: ["{{ __nodename_hosts }}", "&{{ __nodename_control_planes }}", "{{ __nodename_remaining }}"]
  gather_facts: false
  tags: [upgrade]
  strategy: linear
  vars_files: [vars/hosts.yml]
  serial: 1
  vars:
    __resolve_workflow: upgrade
  tasks:
    - name: Upgrade
      ansible.builtin.import_role:
        name: nodename.kube.upgrade
        rolespec_validate: false

- name: Upgrade the workers in batches
  hosts: ["{{ __nodename_hosts }}", "!{{ __nodename_control_planes }}", "{{ __nodename_remaining }}"]
  gather_facts: false
  tags: [upgrade]
  strategy: linear
  vars_files: [vars/hosts.yml]
  serial: "{{ __nodename_batch }}"
  vars:
    __resolve_workflow: upgrade
  tasks:
    - name: Upgrade
      ansible.builtin.import_role:
        name: nodename.kube.upgrade
        rolespec_validate: false

- name: Show the plan, in check mode
  hosts: "{{ __nodename_sizes.planned_on | default('!all') }}"
  gather_facts: false
  tags: [upgrade]
  vars_files: [vars/hosts.yml]
  tasks:
    - name: Show
      ansible.builtin.import_role:
        name: nodename.kube.upgrade
        tasks_from: show_plan
