---
- name: Write the host's kube-proxy configuration
  nodename.kube.step:
    do: configure.kube_proxy
  become: "{{ __resolve_node.escalate }}"
