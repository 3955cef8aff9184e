---
bugfixes:
  - A resumed ``install``, ``rename`` or ``remove`` no longer takes out the etcd member of a machine that has replaced
    its host during the run.
