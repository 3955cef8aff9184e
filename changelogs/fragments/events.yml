---
minor_changes:
  - >-
    ``events`` skips outdated events, lifts its cordons when their reasons end, respects an operator's uncordon, handles
    warm pools, and goes on through the next control plane when one fails.
  - >-
    ``events`` logs each decision with its time, records Kubernetes Events, and keeps counters in ``nodename_metrics``.
    With the earlier permissions it goes on, and says what it leaves out.
  - >-
    ``nodename_events_prune`` removes a worker's Node once it is proven dead, and ``nodename_drain_exclude_lb`` takes a
    cordoned Node out of the load balancers.
  - "``drain`` and ``events`` read the warning that a capacity reservation takes an instance back."
breaking_changes:
  - >-
    ``events`` keeps at most ``nodename_advice_max`` Nodes cordoned for advice, and drains for a scheduled change only
    from ``nodename_maintenance_lead`` before its start. Run it regularly, even when the queue is empty. To drain for all
    advice at once, set ``nodename_advice_max=100%`` and a long lead.
  - >-
    The example rules for ``events`` name their lifecycle hooks, and send ``running`` and the warning of a capacity
    reservation. Deploy ``eventbridge.json`` again with your own hooks' names, and uncordon by hand the Nodes that an
    earlier release has cordoned.
bugfixes:
  - >-
    ``events`` completes a launch hook only for a Node that takes pods, drains nothing for a termination that has failed,
    reads a scheduled change that also lists a dedicated host, keeps bodies that are no events, and heeds disruption
    budgets with ``--check``.
