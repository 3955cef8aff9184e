---
- name: Run nodename_tasks_before_uncordon
  ansible.builtin.include_tasks: "{{ __resolve_node.hooks.before_uncordon }}"
  when: __resolve_node.hooks.before_uncordon is defined

- name: Uncordon the Node, unless another reason holds it
  nodename.kube.step:
    do: "{{ __resolve_workflow }}.uncordon"
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Run nodename_tasks_after_uncordon
  ansible.builtin.include_tasks: "{{ __resolve_node.hooks.after_uncordon }}"
  when: __resolve_node.hooks.after_uncordon is defined
