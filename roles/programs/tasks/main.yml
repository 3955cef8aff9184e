---
- name: Work out where the programs come from
  nodename.kube.step:
    do: programs.plan
  register: __programs_plan
  no_log: true

- name: Install the programs
  ansible.builtin.include_tasks: "{{ __programs_plan.way }}.yml"
  when: __programs_plan.way != 'preinstalled'

- name: Read the host again
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: inspect

- name: Check the versions, and give the kubelet a unit if it has none
  nodename.kube.step:
    do: programs.verify
    programs: "{{ __programs_names }}"
  become: true
