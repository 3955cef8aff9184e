---
- name: Get a short-lived token
  nodename.kube.step:
    do: join.issue_token
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  register: __install_token
  no_log: true

- name: Join with the token
  block:
    - name: Run kubeadm join
      nodename.kube.step:
        do: join.run
      become: true
  always:
    - name: Revoke the token
      nodename.kube.step:
        do: join.revoke_token
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      register: __install_token
