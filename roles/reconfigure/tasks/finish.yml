---
# With -vvv, the connection would print a module's output, and so keys and secret flags.
- name: Put the settings into the cluster's ConfigMaps # noqa: run-once[task]
  nodename.kube.step:
    do: reconfigure.upload
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __reconfigure_uploaded
  no_log: "{{ ansible_verbosity > 2 }}"

- name: Put the plan together, in check mode # noqa: run-once[task] var-naming[no-role-prefix]
  nodename.kube.step:
    do: reconfigure.plan
    sizes: "{{ __resolve_fleet.batches.batch | default(__nodename_default_batch) }}"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __preview_plan
  when: __resolve_node.check

- name: Show the summary, or in check mode the plan # noqa: run-once[task]
  nodename.kube.step:
    do: reconfigure.report
  run_once: true
