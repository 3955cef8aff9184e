---
- name: Check the rename
  nodename.kube.step:
    do: rename.check
  delegate_to: "{{ __resolve_node.via | default(inventory_hostname) }}"
  become: true
  register: __rename_check
  when: __resolve_node.left_out is not defined

- name: List the hosts that are skipped # noqa: run-once[task]
  nodename.kube.step:
    do: rename.list_skipped
  run_once: true
  register: __rename_skipped

- name: Put the plan together # noqa: run-once[task] var-naming[no-role-prefix]
  nodename.kube.step:
    do: rename.plan
    sizes: "{{ __resolve_fleet.batches.batch | default(__nodename_default_batch) }}"
  delegate_to: "{{ __rename_skipped.via }}"
  become: true
  run_once: true
  register: __preview_plan
  when: __rename_skipped.check

- name: Keep the batch sizes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: batches
  vars:
    __resolve_left_out: "{{ __rename_skipped.left_out }}"
    __resolve_later: "{{ __preview_plan.later | default({}) }}"
