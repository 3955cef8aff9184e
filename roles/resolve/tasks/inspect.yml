---
- name: Read what the host holds
  nodename.kube.step:
    do: resolve.inspect
  become: "{{ nodename_root | default('/') | trim == '/' }}"
  register: __resolve_host
  no_log: true
