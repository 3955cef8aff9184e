---
- name: Write kubeadm's files
  nodename.kube.step:
    do: kubeadm
  become: "{{ __resolve_node.escalate }}"
