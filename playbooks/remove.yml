---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [remove]

- name: Read the hosts, to learn which is whose machine
  hosts: "{{ __nodename_all_nodes or 'localhost' }}"
  gather_facts: false
  tags: [remove]
  strategy: linear
  vars_files: [vars/hosts.yml]
  vars:
    __resolve_workflow: remove
  tasks:
    - name: Read
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: inspect
      when: __nodename_all_nodes | length > 0

- name: Remove the targets' Nodes
  hosts: localhost
  gather_facts: false
  tags: [remove]
  vars:
    __resolve_workflow: remove
  tasks:
    - name: Remove
      ansible.builtin.import_role:
        name: nodename.kube.remove
        rolespec_validate: false

- name: Remove the hosts that answer, one at a time
  hosts: "{{ hostvars.localhost.__remove_plan.hosts | default('!all', true) }}"
  gather_facts: false
  tags: [remove]
  strategy: linear
  serial: 1
  vars:
    __resolve_workflow: remove
  tasks:
    - name: Take turns
      ansible.builtin.import_role:
        name: nodename.kube.rolling
        rolespec_validate: false

- name: Sum up
  hosts: localhost
  gather_facts: false
  tags: [remove]
  vars:
    __resolve_workflow: remove
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: nodename.kube.remove
        tasks_from: report
