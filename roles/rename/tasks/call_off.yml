---
- name: Uncordon the Node, if the rename cordoned it
  nodename.kube.step:
    do: rename.uncordon_old
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Drop the record
  nodename.kube.step:
    do: rename.call_off
  become: true
