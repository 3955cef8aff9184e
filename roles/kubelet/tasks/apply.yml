---
- name: Write the kubelet's settings
  nodename.kube.step:
    do: configure.kubelet
  become: "{{ __resolve_node.escalate }}"
  throttle: "{{ __resolve_node.throttle | default(0) }}"
