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
  when: __remove_plan.leaving

- name: Check etcd
  ansible.builtin.import_tasks: check_etcd.yml

- name: Note which machines the targets mean # noqa: run-once[task]
  nodename.kube.step:
    do: remove.record
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
  when: __remove_plan.leaving

- name: Remove the dead Nodes
  ansible.builtin.import_tasks: delete_dead.yml

- name: Give each host that answers its part # noqa: run-once[task] var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    __resolve_node: "{{ __remove_turn }}"
    __resolve_routes: "{{ __resolve_routes }}"
    __resolve_cluster: {results: [{id: "{{ __remove_plan.id }}"}]}
    kube_node_name: "{{ __remove_turn.name }}"
  loop: "{{ __remove_plan.turns | map('from_json') | list }}"
  loop_control:
    loop_var: __remove_turn
    label: "{{ __remove_turn.host }}"
  delegate_to: "{{ __remove_turn.host | default(inventory_hostname) | string }}"
  delegate_facts: true
  run_once: true
