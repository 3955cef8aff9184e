#cloud-config
write_files:
  - path: /etc/nodename/boot.d/50-group.yml
    content: |
      nodename_join_parameter: /kube/prod/join
      nodename_topology_labels: true
