---
- name: Sign a certificate for the kubelet
  nodename.kube.step:
    do: renew.sign
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  register: __renew_kubelet
  no_log: true
  when: __resolve_node.plan.kubelet

- name: Restart the kubelet with it
  nodename.kube.step:
    do: renew.worker
  become: true
  register: __renew_kubelet

- name: Wait for its Node
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: wait
