---
- name: Lock the control planes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

# With -vvv, the connection would print a module's output, and so the kubelet's key.
- name: Renew the certificates, and restart what has not taken them up
  nodename.kube.step:
    do: renew.control_plane
  become: true
  register: __renew_control_plane
  no_log: "{{ ansible_verbosity > 2 }}"

- name: Wait for its API server and its Node
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: wait
