---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Drain the Nodes that some identifiers or an AWS event mean
    description:
      - Matches every target to exactly one Node, then cordons and drains them all. Runs once, whatever the
        play's hosts.
      - C(nodename_event) is an AWS event, as a mapping, JSON text or the path of a file. It is not listed
        as an option, since validation would template or log it.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_targets:
        description: The Nodes, by any identifier, as a list or with commas between.
        type: raw
      nodename_drain_taint:
        description: A taint, as C(KEY[=VALUE][:EFFECT]), that is set with the cordon and lifted with it. C(install),
          C(rename) and C(remove) set none.
        type: raw
      nodename_drain_exclude_lb:
        description: Whether a cordon also sets the label C(node.kubernetes.io/exclude-from-external-load-balancers),
          which is lifted with it.
        type: raw
        default: false
      drain_nodes:
        description: Set it to false to cordon without evicting any pod.
        type: raw
        default: true
      drain_grace_period:
        description: How many seconds each pod gets to stop. With -1, the pod's own setting applies.
        type: raw
        default: -1
      drain_timeout:
        description: How long each attempt may take.
        type: raw
        default: 360
      drain_retries:
        description: How many attempts follow the first.
        type: raw
        default: 3
      drain_retry_delay_seconds:
        description: How long to wait between attempts.
        type: raw
        default: 10
      drain_pod_selector:
        description: Only the pods with these labels are evicted.
        type: raw
      drain_fallback_enabled:
        description: Whether the pods that are left after the last attempt are deleted in spite of their disruption
          budgets.
        type: raw
        default: false
      drain_fallback_grace_period:
        description: The same as C(drain_grace_period), for the fallback.
        type: raw
        default: -1
      drain_fallback_timeout:
        description: The same as C(drain_timeout), for the fallback.
        type: raw
        default: 360
      drain_fallback_retries:
        description: The same as C(drain_retries), for the fallback.
        type: raw
        default: 0
      drain_fallback_retry_delay_seconds:
        description: The same as C(drain_retry_delay_seconds), for the fallback.
        type: raw
        default: 10
  uncordon:
    short_description: Uncordon the Nodes that some identifiers or an AWS event mean
    description:
      - Lifts the cordon, whoever set it, and the taint that a drain added.
      - Takes C(nodename_event) as the entry point C(main) does.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_targets:
        description: The Nodes, by any identifier, as a list or with commas between.
        type: raw
  drain_host:
    short_description: Drain the Node of the play's own host
    description:
      - For the start of maintenance, such as patching and a reboot.
      - Also takes the options of the entry point C(main), but for its targets, and of the role C(nodename.kube.resolve).
    options:
      nodename_tasks_before_drain:
        description: A [task file](hooks.md) that runs for each host just before its Node is drained.
        type: raw
      nodename_tasks_before_uncordon:
        description: A [task file](hooks.md) that runs for each host when its Node is Ready again.
        type: raw
      nodename_tasks_after_uncordon:
        description: A [task file](hooks.md) that runs for each host after its Node is uncordoned.
        type: raw
      upgrade_node_always_cordon:
        description: Whether a Node that is not Ready is drained too.
        type: raw
        default: false
      upgrade_node_uncordon_after_drain_failure:
        description: Whether a Node is uncordoned after its drain has failed.
        type: raw
        default: true
      upgrade_node_fail_if_drain_fails:
        description: Set it to false to go on although pods are still there.
        type: raw
        default: true
  uncordon_host:
    short_description: Uncordon the Node of the play's own host
    description:
      - Waits until the Node is Ready, then lifts the cordon if C(drain_host) set it.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_ready_timeout:
        description: How long a Node may take to register or to become Ready.
        type: raw
        default: 300
      nodename_tasks_before_drain:
        description: A [task file](hooks.md) that runs for each host just before its Node is drained.
        type: raw
      nodename_tasks_before_uncordon:
        description: A [task file](hooks.md) that runs for each host when its Node is Ready again.
        type: raw
      nodename_tasks_after_uncordon:
        description: A [task file](hooks.md) that runs for each host after its Node is uncordoned.
        type: raw
