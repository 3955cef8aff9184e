---
galaxy_info:
  standalone: false
  description: Install kubeadm, the kubelet and kubectl (internal)
dependencies: []
