---
- name: Mark the dead Nodes as out of service, and wait for their volumes # noqa: run-once[task]
  nodename.kube.step:
    do: removal.fence
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
  register: __remove_fenced
  when: __remove_plan.dead

- name: Remove the dead etcd members # noqa: run-once[task]
  nodename.kube.step:
    do: removal.remove_dead_members
  delegate_to: "{{ __remove_plan.etcd_via }}"
  become: true
  run_once: true
  register: __remove_members
  when: __remove_plan.dead_members and __remove_etcd.planned

- name: Delete the dead Nodes # noqa: run-once[task]
  nodename.kube.step:
    do: removal.delete_dead
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
  register: __remove_deleted
  when: __remove_plan.dead
