---
- name: Have kubeadm validate the file that is about to be written
  nodename.kube.step:
    do: configure.validate_kubeadm
  become: "{{ __resolve_node.escalate }}"
  any_errors_fatal: true
