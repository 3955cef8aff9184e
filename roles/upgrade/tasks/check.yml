---
- name: Tell what lies ahead # noqa: run-once[task]
  nodename.kube.step:
    do: upgrade.announce
  run_once: true
  any_errors_fatal: true
  register: __upgrade_announced

- name: Make sure that the programs can be had
  ansible.builtin.import_role:
    name: nodename.kube.programs
    tasks_from: look
  vars:
    __programs_needed: "{{ __resolve_node.plan.pending }}"

- name: Plan the upgrade, in check mode
  ansible.builtin.include_tasks: plan.yml
  when: __resolve_node.check

- name: Keep the batch sizes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: batches
  vars:
    __resolve_later: "{{ __preview_plan.later | default({}) if __resolve_node.check else {} }}"
