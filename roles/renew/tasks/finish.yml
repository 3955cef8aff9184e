---
- name: Save the kubeconfig
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: kubeconfig
  vars:
    __resolve_write: true

- name: Show the summary, or in check mode the plan # noqa: run-once[task]
  nodename.kube.step:
    do: renew.report
  run_once: true
