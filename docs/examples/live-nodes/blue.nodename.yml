---
plugin: nodename.kube.cluster
kubeconfig: ~/.kube/blue
compose:
  ansible_user: "'ec2-user'"
groups:
  # kubespray needs this group.
  etcd: "'kube_control_plane' in group_names"
  not_ready: not k8s_node.ready
keyed_groups:
  - key: k8s_node.labels['topology.kubernetes.io/zone']
    prefix: zone
