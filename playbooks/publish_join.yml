---
- name: Make sure that --limit keeps localhost
  ansible.builtin.import_playbook: parts/refuse_limit.yml
  tags: [publish_join]

- name: Publish what an instance needs to join at boot
  hosts: localhost
  gather_facts: false
  tags: [publish_join]
  vars:
    __resolve_workflow: publish_join
  tasks:
    - name: Publish
      ansible.builtin.import_role:
        name: nodename.kube.publish_join
        rolespec_validate: false
