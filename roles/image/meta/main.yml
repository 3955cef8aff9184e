---
galaxy_info:
  standalone: false
  description: Prepare an image whose instances name themselves (internal)
dependencies: []
