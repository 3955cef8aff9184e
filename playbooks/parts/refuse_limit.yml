---
# There may be no host to run a task on, so it is the host pattern that fails.
- name: Check --limit
  hosts: "{{ 'localhost' if __nodename_allowed else undef(__nodename_refusal) }}"
  gather_facts: false
  vars:
    __nodename_allowed: >-
      {{ 'localhost' in (ansible_limit | default('localhost')).split(',')
         or hostvars.localhost.__drain_targets is defined or hostvars.localhost.__remove_plan is defined
         or hostvars.localhost.__audit_result is defined }}
    __nodename_refusal: >-
      Nothing was done, as --limit leaves out localhost. Drop it. Where Nodes are chosen, nodename_targets does that.
