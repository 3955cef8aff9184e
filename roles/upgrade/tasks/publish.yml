---
- name: Refresh the parameter with which instances join # noqa: run-once[task]
  nodename.kube.step:
    do: upgrade.publish
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  when: nodename_join_parameter | default('', true) | trim | length > 0
