---
galaxy_info:
  standalone: false
  description: Check that every component agrees on the node name
dependencies: []
