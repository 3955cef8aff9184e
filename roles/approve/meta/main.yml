---
galaxy_info:
  standalone: false
  description: Approves the kubelets' serving requests (internal)
dependencies: []
