---
- name: Read what carries over
  nodename.kube.step:
    do: describe_node
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  register: __rename_record

- name: Save the record on the host
  nodename.kube.step:
    do: save_record
  become: true
  when: __resolve_node.plan.describe
