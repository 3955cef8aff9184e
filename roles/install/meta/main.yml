---
galaxy_info:
  standalone: false
  description: Start a kubeadm cluster and join hosts to it (internal)
dependencies: []
