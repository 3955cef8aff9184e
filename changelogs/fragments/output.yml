---
major_changes:
  - The stdout callback ``nodename.kube.brief`` shows tables, plans, progress, changes, warnings and
    each error once, and nothing else.
minor_changes:
  - "``upgrade``, ``rename``, ``remove`` and ``prune`` end with a summary."
  - A plan lists all its evictions while they fit.
  - Tables use the terminal's width. Where names do not fit, a domain that they share is given once. Scripts should read
    ``nodename_report``, which always has whole names.
  - The command in an audit's fix has the run's inventory, kubeconfig and context, so it can be pasted.
  - "``audit_cluster`` starts faster."
  - A call to AWS is tried six times in all, or as often as ``AWS_MAX_ATTEMPTS`` says.
bugfixes:
  - The audit says why a host cannot be renamed, where it used to offer a ``rename`` that was then refused.
  - A run no longer prints a censored line for each host, or ends on a skipped play.
  - "``prune`` and ``remove`` no longer warn of a host pattern when the inventory has no nodes."
