---
- name: Label the Node with its zone, region and instance type
  nodename.kube.step:
    do: install.label
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  register: __install_labelled
  when: __resolve_node.plan.label

- name: Compare the manifests with the cluster # noqa: run-once[task]
  nodename.kube.step:
    do: install.apply_manifests
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __install_applied

- name: Plan the host's install
  nodename.kube.step:
    do: install.plan_host
  become: true
  register: __install_part

- name: Put the plan together # noqa: run-once[task] var-naming[no-role-prefix]
  nodename.kube.step:
    do: install.plan
    sizes: "{{ __resolve_fleet.batches.join_batch | default(__nodename_default_join_batch) }}"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __preview_plan
