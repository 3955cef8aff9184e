---
# The others in the batch have finished by now, so that none is left drained.
- name: Stop the rollout after a failure # noqa: run-once[task]
  ansible.builtin.fail:
    msg: The rollout stops, as {{ ansible_play_hosts_all | difference(ansible_play_hosts) | join(', ') }} failed.
  when: ansible_play_hosts | length < ansible_play_hosts_all | length
  run_once: true
  any_errors_fatal: true
