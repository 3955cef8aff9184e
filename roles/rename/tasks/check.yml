---
- name: Check the rename and show its plan
  nodename.kube.step:
    do: check_rename
  delegate_to: "{{ __resolve_node.via }}"
  become: true
