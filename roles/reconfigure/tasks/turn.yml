---
- name: Look at the host and the cluster as they are now
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide

- name: Drain a Node whose kubelet may have less room
  ansible.builtin.include_role:
    name: nodename.kube.rolling
    tasks_from: drain
  when: __reconfigure_survey.drain

- name: Make sure of the locks
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

- name: Apply the settings
  block:
    # With -vvv, the connection would print a module's output, and so keys and secret flags.
    - name: Restart each component with its new files
      nodename.kube.step:
        do: reconfigure.apply
      become: true
      register: __reconfigure_applied
      no_log: "{{ ansible_verbosity > 2 }}"
  always:
    # Also after a rollback: a Node whose own API server was down for long stays NotReady for a while, and the guard
    # would refuse the next run.
    - name: Wait until the Node is Ready
      ansible.builtin.import_role:
        name: nodename.kube.rolling
        tasks_from: wait

- name: Uncordon a Node that was drained
  ansible.builtin.include_role:
    name: nodename.kube.rolling
    tasks_from: uncordon
  when: __reconfigure_survey.drain
