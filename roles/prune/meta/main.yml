---
galaxy_info:
  standalone: false
  description: Delete the Nodes of dead instances (internal)
dependencies: []
