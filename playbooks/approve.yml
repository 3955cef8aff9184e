---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [approve]

- name: Approve the kubelets' serving requests
  hosts: localhost
  gather_facts: false
  tags: [approve]
  vars:
    __resolve_workflow: approve
  tasks:
    - name: Approve
      ansible.builtin.import_role:
        name: nodename.kube.approve
        rolespec_validate: false
