---
- name: Reach the cluster
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: connect

- name: Approve the requests that EC2 confirms # noqa: run-once[task]
  nodename.kube.step:
    do: approve.run
  delegate_to: "{{ __resolve_connection.via }}"
  become: true
  run_once: true
