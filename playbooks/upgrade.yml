---
- name: Check that the upgrade is safe
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  strategy: linear
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_workflow: upgrade
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        rolespec_validate: false

    - name: Keep the batch sizes
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: batches

- name: Upgrade the control planes, one at a time
  hosts: ["{{ __nodename_hosts }}", "&{{ __nodename_control_planes }}"]
  gather_facts: false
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
  hosts: ["{{ __nodename_hosts }}", "!{{ __nodename_control_planes }}"]
  gather_facts: false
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
