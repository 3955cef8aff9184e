---
# A task fails, so that tags can leave it out. Without any host to run one on, it is the host pattern that fails.
- name: Check --limit
  hosts: >-
    {{ '!all' if 'localhost' in (ansible_limit | default('localhost')).split(',')
       else 'localhost,all' if groups.all else undef(__nodename_refusal) }}
  gather_facts: false
  any_errors_fatal: true
  vars:
    __nodename_refusal: >-
      Nothing was done, as --limit leaves out localhost. Drop it. Where Nodes are chosen, nodename_targets does that.
  tasks:
    - name: Refuse a --limit that leaves out localhost # noqa: run-once[task]
      ansible.builtin.fail:
        msg: "{{ __nodename_refusal }}"
      when: "'localhost' not in ansible_play_hosts_all"
      run_once: true
