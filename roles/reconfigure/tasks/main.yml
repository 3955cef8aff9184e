---
- name: Reconfigure the batch
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    rolespec_validate: false
  vars:
    __resolve_workflow: reconfigure
