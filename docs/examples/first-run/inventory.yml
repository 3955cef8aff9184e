---
all:
  vars:
    ansible_user: ubuntu
    kube_version: 1.34.3
  children:
    kube_control_plane:
      hosts:
        cp-1:
          ansible_host: 10.0.0.1
    kube_node:
      hosts:
        worker-1:
          ansible_host: 10.0.0.2
        worker-2:
          ansible_host: 10.0.0.3
          kube_node_name: gpu-1
