---
# ansible-playbook -i inventory.yml nodename.kube.names
# One cluster of EC2 instances and machines elsewhere.
kube_control_plane:
  hosts:
    control-1: {ansible_host: 10.0.0.1}

kube_node:
  children:
    cloud:
      vars:
        # The instance's hostname, under one of the VPC's DHCP domains.
        nodename_strategy: local_hostname
        nodename_domain: lab.example.net
      hosts:
        worker-1: {ansible_host: 10.0.0.2}
    on_premises:
      vars:
        # No metadata is read and no providerID is set. The name is the inventory's, unless it is pinned.
        nodename_ec2: false
      hosts:
        rack-1.example.com: {ansible_host: 192.0.2.1}
        gpu_box: {ansible_host: 192.0.2.2, kube_node_name: gpu-1}
