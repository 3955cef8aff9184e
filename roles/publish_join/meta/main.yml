---
galaxy_info:
  standalone: false
  description: Publish a token for instances that join at boot (internal)
dependencies: []
