---
- name: Show the summary, or in check mode the plan # noqa: run-once[task]
  nodename.kube.step:
    do: rename.report
  run_once: true
