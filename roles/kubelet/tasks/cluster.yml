---
- name: Repair the shared kubelet configuration and empty providerIDs # noqa: run-once[task]
  nodename.kube.step:
    do: configure.repair_cluster
    component: kubelet
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  any_errors_fatal: true
