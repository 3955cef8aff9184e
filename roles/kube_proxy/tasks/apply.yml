---
- name: Write the host's kube-proxy configuration
  nodename.kube.step:
    do: kube_proxy
  become: "{{ __resolve_node.escalate }}"
