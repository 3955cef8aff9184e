---
galaxy_info:
  standalone: false
  description: Give the kubelet its node name, providerID and cluster DNS
dependencies: []
