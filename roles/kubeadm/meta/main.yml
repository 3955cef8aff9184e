---
galaxy_info:
  standalone: false
  description: Write kubeadm's init or join file with the node name
dependencies: []
