---
- name: Read the cluster
  ansible.builtin.import_tasks: cluster.yml

- name: Check the settings, and that the cluster answers # noqa: run-once[task]
  nodename.kube.step:
    do: resolve.require_cluster
  run_once: true
  register: __resolve_connection
