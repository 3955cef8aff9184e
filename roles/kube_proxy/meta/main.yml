---
galaxy_info:
  standalone: false
  description: Give kube-proxy the node name
dependencies: []
