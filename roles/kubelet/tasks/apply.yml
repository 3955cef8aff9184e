---
- name: Write the kubelet's settings
  nodename.kube.step:
    do: kubelet
  become: "{{ __resolve_node.escalate }}"
