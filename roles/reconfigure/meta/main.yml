---
galaxy_info:
  standalone: false
  description: Applies changed settings to a kubeadm cluster (internal)
dependencies: []
