---
- name: Decide the node names and write what needs no restart
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_purpose: configure
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        rolespec_validate: false

    - name: Validate kubeadm's files
      ansible.builtin.import_role:
        name: nodename.kube.kubeadm
        tasks_from: validate

    - name: Write kubeadm's files
      ansible.builtin.import_role:
        name: nodename.kube.kubeadm
        tasks_from: apply

    - name: Mend what the kubelets share
      ansible.builtin.import_role:
        name: nodename.kube.kubelet
        tasks_from: cluster

    - name: Mend what the kube-proxies share
      ansible.builtin.import_role:
        name: nodename.kube.kube_proxy
        tasks_from: cluster

- name: Configure the hosts in batches
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  vars_files: [vars/hosts.yml]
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
