---
- name: Take or renew the host's lock
  nodename.kube.step:
    do: lock_host
    target: "{{ __resolve_next | default('work') }}"
  become: true
  register: __resolve_lock

- name: Take or renew the lock on the control planes
  nodename.kube.step:
    do: lock_control_planes
    target: "{{ __resolve_next | default('work') }}"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  register: __resolve_lease
  when: __resolve_takes_down | default(true)
