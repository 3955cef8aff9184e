---
extra_links: []
