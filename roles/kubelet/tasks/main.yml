---
- name: Decide the names
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    rolespec_validate: false
  vars:
    __resolve_workflow: kubelet

- name: Write the files
  ansible.builtin.import_tasks: apply.yml

- name: Repair the cluster's objects
  ansible.builtin.import_tasks: cluster.yml
