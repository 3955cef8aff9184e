---
- name: Plan the host's upgrade
  nodename.kube.step:
    do: upgrade.plan_host
  register: __upgrade_part

- name: Put the plan together # noqa: run-once[task] var-naming[no-role-prefix]
  nodename.kube.step:
    do: upgrade.plan
    sizes: "{{ __resolve_fleet.batches.batch | default(__nodename_default_batch) }}"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __preview_plan
