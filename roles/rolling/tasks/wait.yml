---
- name: Wait until the Node is Ready
  nodename.kube.step:
    do: "{{ __resolve_workflow }}.wait"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
