---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Handle the AWS events in an SQS queue
    description:
      - Drains the Nodes of instances that are about to go, completes their lifecycle hooks and deletes the
        messages. Runs once, whatever the play's hosts.
      - Also takes the options of the role C(nodename.kube.drain), but for its targets, and of the role C(nodename.kube.resolve).
    options:
      nodename_metrics:
        description: A path on the controller where either audit, or C(events), writes metrics for Prometheus.
        type: raw
      nodename_queue_url:
        description: The URL of the SQS queue.
        type: raw
      nodename_queue_time:
        description: How long to keep polling. With 0, the run ends when the queue is empty.
        type: raw
        default: 0
      nodename_advice_max:
        description: The most Nodes that rebalance recommendations and scheduled changes may keep cordoned
          at once, as a number or as a percentage of all Nodes, which allows at least one.
        type: raw
        default: 20%
      nodename_on_rebalance:
        description: "What a rebalance recommendation leads to: C(drain), C(cordon) or C(ignore)."
        type: raw
        default: drain
      nodename_advice_lapse:
        description: How long the cordon for a rebalance recommendation lasts if the instance lives on.
        type: raw
        default: 3600
      nodename_maintenance_lead:
        description: How long before a scheduled change its Node is drained.
        type: raw
        default: 21600
      nodename_events_prune:
        description: Whether C(events) also deletes a worker's Node once its instance is proven dead.
        type: raw
        default: false
