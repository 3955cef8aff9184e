---
galaxy_info:
  standalone: false
  description: Upgrade one batch of a kubeadm cluster (internal)
dependencies: []
