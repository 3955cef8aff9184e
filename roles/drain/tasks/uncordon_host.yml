---
- name: Find the host's Node
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide
  vars:
    __resolve_workflow: maintenance

- name: Lock the host
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock
  vars:
    __resolve_workflow: maintenance
    __resolve_before: finish

- name: Wait until the Node is Ready
  nodename.kube.step:
    do: maintenance.wait
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Uncordon the Node, if drain_host cordoned it
  nodename.kube.step:
    do: maintenance.uncordon
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Unlock the host
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: unlock
