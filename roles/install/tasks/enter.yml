---
- name: Show how far the run has come # noqa: run-once[task]
  nodename.kube.step:
    do: preview.progress
  run_once: true

- name: Initialise or join
  ansible.builtin.include_tasks: change.yml
  when: __resolve_node.plan.changes_host

- name: Wait until the Node has registered under its name
  nodename.kube.step:
    do: install.wait
    ready: false
  become: true
  when: __resolve_node.plan.wait

- name: Uncordon the Node, if install cordoned it
  nodename.kube.step:
    do: install.uncordon
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  when: __resolve_node.plan.uncordon
