---
rke2_cluster:
  children:
    rke2_servers:
      hosts:
        control-1:
          ansible_host: 10.0.0.1
    rke2_agents:
      hosts:
        worker-1:
          ansible_host: 10.0.0.2
          host_rke2_config:
            node-label: [team=a]
        worker-2:
          ansible_host: 10.0.0.3
          host_rke2_config:
            node-name: ingress-1
