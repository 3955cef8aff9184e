---
- name: Check --limit
  hosts: "{{ 'all' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Refuse a limit that leaves out localhost # noqa: run-once[task]
      ansible.builtin.fail:
        msg: Nothing was done, as --limit leaves out localhost. Drop it, and choose the Nodes with nodename_targets.
      when: hostvars.localhost.__drain_targets is not defined
      run_once: true
      tags: [always]
