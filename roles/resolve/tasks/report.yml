---
- name: Show the names # noqa: run-once[task]
  nodename.kube.step:
    do: names.report
  run_once: true
  any_errors_fatal: true
  tags: [always]
