---
- name: Install the programs
  nodename.kube.step:
    do: programs.install
    programs: "{{ __programs_names }}"
  become: true

- name: Read the host again
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: inspect

- name: Check the versions, and give the kubelet a unit if it has none
  nodename.kube.step:
    do: programs.verify
    programs: "{{ __programs_names }}"
  become: true
  register: __programs_verified

- name: Read the host with its new unit
  ansible.builtin.include_role:
    name: nodename.kube.resolve
    tasks_from: inspect
  when: __programs_verified.new_unit | default(false)
