---
- name: "{{ __resolve_workflow | default('change') | capitalize }} the control planes, one at a time" # noqa: name[template]
  hosts: ["{{ __nodename_hosts }}", "&{{ __nodename_control_planes }}", "{{ __nodename_remaining }}"]
  gather_facts: false
  strategy: linear
  vars_files: [../vars/hosts.yml]
  serial: 1
  tasks:
    - name: Take turns
      ansible.builtin.import_role:
        name: nodename.kube.rolling
        rolespec_validate: false

- name: "{{ __resolve_workflow | default('change') | capitalize }} the workers in batches" # noqa: name[template]
  hosts: ["{{ __nodename_hosts }}", "!{{ __nodename_control_planes }}", "{{ __nodename_remaining }}"]
  gather_facts: false
  strategy: linear
  vars_files: [../vars/hosts.yml]
  serial: "{{ __nodename_batch }}"
  tasks:
    - name: Take turns
      ansible.builtin.import_role:
        name: nodename.kube.rolling
        rolespec_validate: false
