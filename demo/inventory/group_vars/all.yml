---
kube_version: 1.34.3
nodename_cluster_dns: 169.254.20.10,10.96.0.10
nodename_kube_proxy: host

# These make each host a folder with metadata on the loopback address. A real inventory has none of them.
ansible_connection: local
ansible_python_interpreter: "{{ ansible_playbook_python | realpath }}"
nodename_root: "{{ inventory_dir }}/../../.demo/{{ inventory_hostname }}"
nodename_imds_endpoint: "{{ demo_metadata }}/{{ inventory_hostname }}"
