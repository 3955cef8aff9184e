---
# A later play's `serial` sees no host's variables, but it can look up localhost's.
- name: Keep the batch sizes, and who is left out, for the later plays # noqa: run-once[task]
  ansible.builtin.set_fact:
    __resolve_batches: >-
      {{ __resolve_fleet.batches | combine(__resolve_hosts, __resolve_later | default({})) }}
  vars:
    __resolve_without: "{{ __resolve_left_out | default(__resolve_fleet.left_out) }}"
    __resolve_hosts:
      left_out: "{{ __resolve_without }}"
      total: "{{ ansible_play_hosts_all | length - __resolve_without | length }}"
      first: "{{ inventory_hostname }}"
  delegate_to: localhost
  delegate_facts: true
  run_once: true
