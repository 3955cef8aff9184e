---
- name: Check that the manifests can be read # noqa: run-once[task]
  nodename.kube.step:
    do: install.check_manifests
  run_once: true

- name: Make way for the new hosts
  ansible.builtin.include_tasks: replace.yml
  when: __resolve_fleet.shared.removal is defined

- name: Lock the hosts that are to change
  ansible.builtin.include_role:
    name: nodename.kube.resolve
    tasks_from: lock
  vars:
    __resolve_takes_down: false
  when: __resolve_node.plan.changes_host

- name: Install kubeadm, the kubelet and kubectl on the new hosts
  ansible.builtin.include_tasks: programs.yml
  when: __resolve_node.plan.init or __resolve_node.plan.join
