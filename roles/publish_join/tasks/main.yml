---
- name: Reach the cluster
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: connect

- name: Publish a token, unless the parameter has a fresh one # noqa: run-once[task]
  nodename.kube.step:
    do: publish_join.publish
  delegate_to: "{{ __resolve_connection.via }}"
  become: true
  run_once: true
