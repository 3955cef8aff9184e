---
- name: Prepare the hosts so that instances of their image name themselves and join
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  tags: [image]
  vars_files: [vars/hosts.yml, vars/image_hosts.yml]
  any_errors_fatal: true
  tasks:
    - name: Prepare the image
      ansible.builtin.import_role:
        name: nodename.kube.image
        rolespec_validate: false
