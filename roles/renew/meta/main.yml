---
galaxy_info:
  standalone: false
  description: Renews the certificates of a kubeadm cluster (internal)
dependencies: []
