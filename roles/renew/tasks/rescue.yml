---
# With -vvv, the connection would print a module's output, and so the kubelet's key.
- name: Renew the certificates of a control plane that is locked out
  nodename.kube.step:
    do: renew.rescue
  become: true
  throttle: 1
  register: __renew_rescued
  no_log: "{{ ansible_verbosity > 2 }}"
  when: __resolve_node.plan.rescue

- name: Wait for its API server and its Node
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: wait
  when: __resolve_node.plan.rescue

- name: Work out what is left to do, now that the API answers
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide
