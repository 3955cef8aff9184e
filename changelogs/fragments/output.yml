---
major_changes:
  - The stdout callback ``nodename.kube.brief`` shows tables, plans, progress, changes, warnings and
    each error once, and nothing else.
