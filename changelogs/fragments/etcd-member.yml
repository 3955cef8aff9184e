---
bugfixes:
  - A resumed ``install``, ``rename`` or ``remove`` no longer takes out the etcd member of a machine that has replaced
    its host during the run.
  - A Node without a providerID is no longer deleted if another machine has taken it over during ``rename`` or ``remove``.
  - The day for which ``remove`` spares a removed Node's successor counts from the deletion, however long the run took.
