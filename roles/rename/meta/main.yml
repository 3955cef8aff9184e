---
galaxy_info:
  standalone: false
  description: Move a node to another name (internal)
dependencies: []
