---
- name: Decide the names
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    rolespec_validate: false
  vars:
    __resolve_workflow: kubeadm

- name: Validate the files
  ansible.builtin.import_tasks: validate.yml

- name: Write the files
  ansible.builtin.import_tasks: apply.yml
