---
galaxy_info:
  standalone: false
  description: Take hosts down in turn (internal)
dependencies: []
