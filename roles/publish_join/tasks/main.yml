---
- name: Read the cluster
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: cluster

- name: Check the settings # noqa: run-once[task]
  nodename.kube.step:
    do: publish_join.plan
  run_once: true
  register: __publish_join_plan

- name: Publish a token, unless the parameter has a fresh one # noqa: run-once[task]
  nodename.kube.step:
    do: publish_join.publish
  delegate_to: "{{ __publish_join_plan.via }}"
  become: true
  run_once: true
