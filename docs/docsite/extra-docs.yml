---
sections:
  - title: Guides
    toctree:
      - guide
