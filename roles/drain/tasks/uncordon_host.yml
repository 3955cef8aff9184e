---
- name: Find the host's Node
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide
  vars:
    __resolve_workflow: maintenance

- name: Lock the host
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock
  vars:
    __resolve_workflow: maintenance
    __resolve_before: finish

- name: Wait until the Node is Ready
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: wait
  vars:
    __resolve_workflow: maintenance

- name: Uncordon
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: uncordon
  vars:
    __resolve_workflow: maintenance

- name: Unlock the host
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: unlock
