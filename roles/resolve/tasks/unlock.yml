---
- name: Release the lock on the control planes
  nodename.kube.step:
    do: lock.release_control_planes
  delegate_to: "{{ __resolve_node.via | default(inventory_hostname) }}"
  become: true
  register: __resolve_lease
  when: __resolve_lease.held is defined

- name: Release the host's lock
  nodename.kube.step:
    do: lock.release_host
  become: true
  register: __resolve_lock
