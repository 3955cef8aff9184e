---
- name: Decide the node names and install the programs
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  vars:
    __resolve_purpose: install
  tasks:
    - name: Resolve
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        rolespec_validate: false

    - name: Install the programs
      ansible.builtin.import_role:
        name: nodename.kube.install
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

- name: Start or join the control planes, one at a time
  hosts: ["{{ __nodename_hosts }}", "&{{ __nodename_control_planes }}"]
  gather_facts: false
  vars_files: [vars/hosts.yml]
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Enter the cluster
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: enter

# A batch's tokens are made together, and must last until its last host has joined.
- name: Join the workers
  hosts: ["{{ __nodename_hosts }}", "!{{ __nodename_control_planes }}"]
  gather_facts: false
  vars_files: [vars/hosts.yml]
  serial: "{{ nodename_join_batch | default(25) }}"
  tasks:
    - name: Enter the cluster
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: enter

- name: Wait for the Nodes
  hosts: "{{ __nodename_hosts }}"
  gather_facts: false
  vars_files: [vars/hosts.yml]
  tasks:
    - name: Finish
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: finish
