---
# A task fails, so that tags can leave it out. Without any host to run one on, it is the host pattern that fails.
- name: Check --limit
  hosts: "{{ '!all' if __nodename_allowed else 'all' if groups.all else undef(__nodename_refusal) }}"
  gather_facts: false
  any_errors_fatal: true
  vars:
    __nodename_allowed: >-
      {{ 'localhost' in (ansible_limit | default('localhost')).split(',')
         or hostvars.localhost.__drain_targets is defined or hostvars.localhost.__remove_plan is defined
         or hostvars.localhost.__audit_result is defined or hostvars.localhost.__events_route is defined }}
    __nodename_refusal: >-
      Nothing was done, as --limit leaves out localhost. Drop it. Where Nodes are chosen, nodename_targets does that.
  tasks:
    - name: Refuse a --limit that leaves out localhost # noqa: run-once[task]
      ansible.builtin.fail:
        msg: "{{ __nodename_refusal }}"
      run_once: true
