---
- name: Plan the host's renewal
  nodename.kube.step:
    do: renew.plan_host
  register: __renew_part

- name: Put the plan together # noqa: run-once[task] var-naming[no-role-prefix]
  nodename.kube.step:
    do: renew.plan
    sizes: "{{ __resolve_fleet.batches.batch | default(__nodename_default_batch) }}"
  run_once: true
  register: __preview_plan
