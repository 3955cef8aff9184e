---
galaxy_info:
  standalone: false
  description: Drain and uncordon Nodes by any identifier
dependencies: []
