---
- name: Show the summary, or in check mode the plan # noqa: run-once[task]
  nodename.kube.step:
    do: remove.report
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
