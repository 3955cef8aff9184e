---
- name: Check that etcd can spare the members # noqa: run-once[task]
  nodename.kube.step:
    do: removal.check_etcd
  delegate_to: "{{ __remove_plan.etcd_via }}"
  become: true
  run_once: true
  register: __remove_etcd
  when: __remove_plan.members
