---
- name: Show the plan # noqa: run-once[task]
  nodename.kube.step:
    do: preview.show
  run_once: true
