---
# With k3s-ansible installed as a collection:
# ansible-playbook -i inventory.yml nodename.kube.configure nodename.kube.names k3s.orchestration.site
k3s_cluster:
  children:
    server:
      hosts:
        control-1:
          ansible_host: 10.0.0.1
    agent:
      hosts:
        worker-1:
          ansible_host: 10.0.0.2
          extra_service_envs: [NO_PROXY=localhost]
        worker-2:
          ansible_host: 10.0.0.3
          # A name in one of k3s-ansible's own variables is a pin.
          extra_agent_args: --node-name ingress-1
  vars:
    k3s_version: v1.34.3+k3s1
    api_endpoint: 10.0.0.1
