---
- name: Show the plan, in check mode # noqa: run-once[task]
  nodename.kube.step:
    do: remove.show_plan
  delegate_to: "{{ __remove_plan.via }}"
  become: true
  run_once: true
