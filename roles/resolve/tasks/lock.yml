---
- name: Take or renew the host's lock
  nodename.kube.step:
    do: lock.take_host
    before: "{{ __resolve_before | default('work') }}"
  become: true
  register: __resolve_lock

- name: Take or renew the lock on the control planes
  nodename.kube.step:
    do: lock.take_control_planes
    before: "{{ __resolve_before | default('work') }}"
  delegate_to: "{{ __resolve_node.via | default(inventory_hostname) }}"
  become: true
  register: __resolve_lease
  when: __resolve_takes_down | default(true)
