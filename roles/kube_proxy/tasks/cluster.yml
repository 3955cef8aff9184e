---
- name: Repair kube-proxy's DaemonSet and ConfigMap # noqa: run-once[task]
  nodename.kube.step:
    do: configure.repair_cluster
    component: kube_proxy
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  any_errors_fatal: true
