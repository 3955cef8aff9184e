---
- name: Ask or pause before the upgrade
  ansible.builtin.import_tasks: pause.yml
  vars:
    __upgrade_next: upgrade

- name: Lock the control planes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

- name: Save a snapshot of etcd
  nodename.kube.step:
    do: upgrade.snapshot
  become: true
  when: __resolve_node.plan.snapshot

- name: Mark the Node as being upgraded
  nodename.kube.step:
    do: upgrade.begin
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Install the new kubeadm
  ansible.builtin.import_role:
    name: nodename.kube.programs
    rolespec_validate: false
  vars:
    __programs_names: [kubeadm]

- name: Run kubeadm upgrade
  nodename.kube.step:
    do: upgrade.kubeadm
  become: true
  when: __resolve_node.plan.kubeadm

- name: Drain
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: drain

- name: Make sure of the locks
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock
  vars:
    __resolve_before: pause

- name: Install the new kubelet and kubectl
  ansible.builtin.import_role:
    name: nodename.kube.programs
    rolespec_validate: false
  vars:
    __programs_names: [kubelet, kubectl]

- name: Configure and restart the kubelet
  nodename.kube.step:
    do: upgrade.restart_kubelet
  become: true

- name: Configure kubeadm
  ansible.builtin.import_role:
    name: nodename.kube.kubeadm
    tasks_from: apply

- name: Configure kube-proxy
  ansible.builtin.import_role:
    name: nodename.kube.kube_proxy
    tasks_from: apply

- name: Wait until the Node is Ready at the new version
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: wait

- name: Ask or pause before the uncordon
  ansible.builtin.import_tasks: pause.yml
  vars:
    __upgrade_next: uncordon

- name: Uncordon
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: uncordon

- name: Mark the Node as upgraded
  nodename.kube.step:
    do: upgrade.end
  delegate_to: "{{ __resolve_node.via }}"
  become: true
