---
- name: Set {{ __resolve_variable }} # noqa: var-naming
  ansible.builtin.set_fact:
    "{{ __resolve_variable }}": "{{ __resolve_variables.variables[__resolve_variable][inventory_hostname] }}"
  when: inventory_hostname in __resolve_variables.variables[__resolve_variable]
  no_log: true
  tags: [always]
