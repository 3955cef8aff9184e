---
galaxy_info:
  standalone: false
  description: Take Nodes out of the cluster for good (internal)
dependencies: []
