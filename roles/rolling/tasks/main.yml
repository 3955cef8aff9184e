---
- name: Show how far the run has come # noqa: run-once[task]
  nodename.kube.step:
    do: preview.progress
  run_once: true

- name: Work on the host under its lock
  block:
    - name: Lock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: lock
      vars:
        __resolve_takes_down: false
        __resolve_before: pause

    - name: Take the host's turn
      ansible.builtin.include_role:
        name: nodename.kube.{{ __resolve_workflow }}
        tasks_from: turn
  always:
    - name: Unlock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: unlock

# The others in the batch have finished by now, so that none is left drained.
- name: Stop the rollout after a failure # noqa: run-once[task]
  ansible.builtin.fail:
    msg: The rollout stops, as {{ ansible_play_hosts_all | difference(ansible_play_hosts) | join(', ') }} failed.
  when: ansible_play_hosts | length < ansible_play_hosts_all | length
  run_once: true
  any_errors_fatal: true
