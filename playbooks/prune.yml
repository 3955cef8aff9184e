---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [prune]

- name: Read the control planes, one of which may have to change etcd
  hosts: "{{ __nodename_all_control_planes or 'localhost' }}"
  gather_facts: false
  tags: [prune]
  strategy: linear
  vars_files: [vars/hosts.yml]
  vars:
    __resolve_workflow: prune
  tasks:
    - name: Read
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: inspect
      when: __nodename_all_control_planes | length > 0

- name: Delete the Nodes of dead instances
  hosts: localhost
  gather_facts: false
  tags: [prune]
  vars:
    __resolve_workflow: prune
  tasks:
    - name: Prune
      ansible.builtin.import_role:
        name: nodename.kube.prune
        rolespec_validate: false
