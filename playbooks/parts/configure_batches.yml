---
- name: Configure the hosts in batches
  hosts: "{{ __nodename_sizes.changing | default([__nodename_hosts, __nodename_remaining]) }}"
  gather_facts: false
  strategy: linear
  vars_files: [../vars/hosts.yml]
  any_errors_fatal: true
  serial: "{{ __nodename_batch }}"
  tasks:
    - name: Configure the kubelet
      ansible.builtin.import_role:
        name: nodename.kube.kubelet
        tasks_from: apply

    - name: Configure kube-proxy
      ansible.builtin.import_role:
        name: nodename.kube.kube_proxy
        tasks_from: apply
