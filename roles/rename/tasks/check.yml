---
- name: Check the rename and show its plan
  nodename.kube.step:
    do: rename.check
  delegate_to: "{{ __resolve_node.via }}"
  become: true
