---
- name: Check that the manifests can be read # noqa: run-once[task]
  nodename.kube.step:
    do: install.check_manifests
  run_once: true

- name: Check that the kubeconfig can be saved
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: kubeconfig
  vars:
    __resolve_write: false

- name: Read the zone, the region and the instance type
  nodename.kube.step:
    do: install.read_labels
  become: true
  register: __install_labels
  when: __resolve_node.plan.label

- name: Make sure that the programs can be had
  ansible.builtin.import_role:
    name: nodename.kube.programs
    tasks_from: look
  vars:
    __programs_needed: "{{ __resolve_node.plan.init or __resolve_node.plan.join }}"

- name: Make way for the new hosts
  ansible.builtin.include_tasks: replace.yml
  when: __resolve_fleet.shared.removal is defined

- name: Plan the install, in check mode
  ansible.builtin.include_tasks: plan.yml
  when: __resolve_node.check

- name: Lock the hosts that are to change
  ansible.builtin.include_role:
    name: nodename.kube.resolve
    tasks_from: lock
  vars:
    __resolve_takes_down: false
  when: __resolve_node.plan.changes_host and not __resolve_node.check

- name: Install kubeadm, the kubelet and kubectl on the new hosts
  ansible.builtin.include_role:
    name: nodename.kube.programs
    rolespec_validate: false
  vars:
    __programs_names: [kubeadm, kubelet, kubectl]
  when:
    - __resolve_node.plan.init or __resolve_node.plan.join
    - ansible_diff_mode or not __resolve_node.check
