---
- name: Release the lock on the control planes
  nodename.kube.step:
    do: unlock_control_planes
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  register: __resolve_lease
  when: __resolve_lease.held is defined

- name: Release the host's lock
  nodename.kube.step:
    do: unlock_host
  become: true
  register: __resolve_lock
