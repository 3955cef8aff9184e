---
- name: Write the kubelet's settings
  nodename.kube.step:
    do: configure.kubelet
  become: "{{ __resolve_node.escalate }}"
