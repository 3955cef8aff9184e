---
- name: Add the totals to the run's statistics # noqa: run-once[task]
  ansible.builtin.set_stats:
    data:
      nodename_audit: "{{ __audit_result.stats }}"
    aggregate: false
  run_once: true

- name: Give the verdict # noqa: run-once[task]
  nodename.kube.step:
    do: findings.conclude
  run_once: true
  any_errors_fatal: true
