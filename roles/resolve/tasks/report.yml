---
- name: Show the names # noqa: run-once[task]
  nodename.kube.step:
    do: report_names
  run_once: true
  any_errors_fatal: true
  tags: [always]
