---
- name: Look at the host and the cluster as they are now
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide

- name: Drain
  ansible.builtin.import_tasks: drain.yml

- name: Make sure of the locks
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

- name: Make sure that the cluster can do without the host
  nodename.kube.step:
    do: rolling.clear
  become: true
