---
galaxy_info:
  standalone: false
  description: Decide each host's node name
dependencies: []
