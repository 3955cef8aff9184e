---
# A later play's `serial` sees no host's variables, but it can look up localhost's.
- name: Keep the batch sizes, and who is left out, for the later plays # noqa: run-once[task]
  ansible.builtin.set_fact:
    __resolve_batches: >-
      {{ __resolve_fleet.batches | combine({'left_out': __resolve_left_out | default(__resolve_fleet.left_out)}) }}
  delegate_to: localhost
  delegate_facts: true
  run_once: true
  tags: [always]
