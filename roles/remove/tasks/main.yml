---
- name: Read the Nodes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: cluster

- name: Match every target to one Node, and plan its removal # noqa: run-once[task]
  nodename.kube.step:
    do: remove.plan
  run_once: true
  register: __remove_plan

- name: Look for what is bound to the Nodes # noqa: run-once[task]
  nodename.kube.step:
    do: remove.warn_of_volumes
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
  when: __remove_plan.dead or __remove_plan.live | length > 0

- name: Check etcd
  ansible.builtin.import_tasks: check_etcd.yml

- name: Note which machines the targets mean # noqa: run-once[task]
  nodename.kube.step:
    do: remove.record
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
  when: __remove_plan.dead or __remove_plan.live | length > 0

- name: Remove the dead Nodes
  ansible.builtin.import_tasks: bury.yml

- name: Remove the others, one at a time
  ansible.builtin.include_tasks: live.yml
  loop: "{{ [] if __remove_plan.brief else __remove_plan.live }}"
  loop_control:
    loop_var: __remove_node
    label: "{{ __remove_node.name }}"

- name: Show the plan, in check mode # noqa: run-once[task]
  nodename.kube.step:
    do: remove.show_plan
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
  when: __remove_plan.check
