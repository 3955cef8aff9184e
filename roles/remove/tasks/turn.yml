---
- name: Make sure that it is still the machine that was checked
  nodename.kube.step:
    do: rolling.confirm
  become: true

- name: Drain
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: drain

- name: Make sure of the locks
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock
  vars:
    __resolve_before: volumes

- name: Wait until its volumes are detached
  nodename.kube.step:
    do: remove.wait_for_volumes
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Make sure whose etcd member it is
  ansible.builtin.include_role:
    name: nodename.kube.rolling
    tasks_from: before_leaving_etcd
  vars:
    __rolling_etcd_via: "{{ hostvars.localhost.__remove_plan.etcd_via }}"
  when: __resolve_node.plan.leaves_etcd

- name: Remove the etcd member
  nodename.kube.step:
    do: remove.remove_member
  delegate_to: "{{ hostvars.localhost.__remove_plan.etcd_via }}"
  become: true
  when: __resolve_node.plan.leaves_etcd

- name: Stop the kubelet and reset the host
  nodename.kube.step:
    do: remove.reset
  become: true

- name: Delete the Node
  nodename.kube.step:
    do: remove.delete
  delegate_to: "{{ __resolve_node.via }}"
  become: true
