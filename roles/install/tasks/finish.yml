---
- name: Apply the manifests # noqa: run-once[task]
  nodename.kube.step:
    do: manifests
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true

- name: Wait until the Node is Ready
  nodename.kube.step:
    do: wait_for_node
    target: ready
  become: true
  when: __resolve_node.plan.wait
