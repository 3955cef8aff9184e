---
- name: Write kubeadm's files
  nodename.kube.step:
    do: configure.kubeadm
  become: "{{ __resolve_node.escalate }}"
