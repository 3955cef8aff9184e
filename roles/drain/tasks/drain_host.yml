---
- name: Find the host's Node
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    rolespec_validate: false
  vars:
    __resolve_purpose: maintenance

- name: Drain the Node
  nodename.kube.step:
    do: drain_host
    target: maintenance
  delegate_to: "{{ __resolve_node.via }}"
  become: true
