---
all:
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    sandbox: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY', default=undef()) }}/sandbox"
    nodename_root: "{{ sandbox }}/hosts/{{ inventory_hostname }}"
    nodename_imds_endpoint: "{{ lookup('ansible.builtin.file', sandbox ~ '/endpoint') }}/{{ inventory_hostname }}"
    nodename_cluster_dns: 169.254.20.10,10.96.0.10
    kube_version: 1.34.3
  children:
    # Each host is named after the layout of its files.
    kube_control_plane:
      hosts:
        deb:
          expected_name: ip-10-0-0-1.eu-west-1.compute.internal
          expected_components: [kubeadm, kubelet]
    kube_node:
      hosts:
        rpm:
          nodename_strategy: local_hostname
          nodename_kube_proxy: host
          expected_name: ip-10-0-0-2.corp.example.com
          expected_components: [kube_proxy, kubeadm, kubelet]
        kubespray:
          kube_override_hostname: pinned
          expected_name: pinned
          expected_components: [kubelet]
        al2:
          expected_name: ip-10-0-0-4.eu-west-1.compute.internal
          expected_components: [kubelet]
        nodeadm:
          expected_name: ip-10-0-0-5.eu-west-1.compute.internal
          expected_components: [kubelet]
