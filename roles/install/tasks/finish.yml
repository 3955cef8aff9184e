---
- name: Apply the manifests # noqa: run-once[task]
  nodename.kube.step:
    do: install.apply_manifests
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true

- name: Wait until the Node is Ready
  nodename.kube.step:
    do: install.wait
    ready: true
  become: true
  when: __resolve_node.plan.wait
