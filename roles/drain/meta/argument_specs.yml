---
# Every option is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Drain the Nodes that some identifiers or an AWS event mean
    description:
      - Matches every target to exactly one Node, then cordons and drains them all. Runs once, whatever the play's
        hosts.
      - C(nodename_event) is an AWS event, as a mapping, JSON text or the path of a file. It is not listed as an option,
        since validation would template or log it.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_targets:
        description: Identifiers of the Nodes, as a list or with commas between.
        type: raw
      drain_nodes:
        description: False cordons without evicting.
        type: raw
        default: true
      drain_timeout:
        description: Time for each attempt.
        type: raw
        default: 360
      drain_grace_period:
        description: Seconds for each pod to stop. -1 is the pod's own.
        type: raw
        default: -1
      drain_retries:
        description: Attempts after the first.
        type: raw
        default: 3
      drain_retry_delay_seconds:
        description: Pause between attempts.
        type: raw
        default: 10
      drain_pod_selector:
        description: Evict only the pods with these labels.
        type: raw
      drain_fallback_enabled:
        description: After the last attempt, delete the pods in spite of their disruption budgets.
        type: raw
        default: false
      drain_fallback_timeout:
        description: As C(drain_timeout), for the fallback.
        type: raw
        default: 360
      drain_fallback_grace_period:
        description: As C(drain_grace_period), for the fallback.
        type: raw
        default: -1
      drain_fallback_retries:
        description: As C(drain_retries), for the fallback.
        type: raw
        default: 0
      drain_fallback_retry_delay_seconds:
        description: As C(drain_retry_delay_seconds), for the fallback.
        type: raw
        default: 10
      nodename_drain_taint:
        description: C(KEY[=VALUE][:EFFECT]) to set with the cordon and lift with it. C(rename) sets none.
        type: raw

  uncordon:
    short_description: Uncordon the Nodes that some identifiers or an AWS event mean
    description:
      - Lifts the cordon, whoever set it, and the taint that a drain added.
      - Takes C(nodename_event) as the entry point C(main) does.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_targets:
        description: Identifiers of the Nodes, as a list or with commas between.
        type: raw

  drain_host:
    short_description: Drain the Node of the play's own host
    description:
      - For the start of maintenance, such as patching and a reboot.
      - Also takes the options of the entry point C(main), but for its targets, and of the role
        C(nodename.kube.resolve).
    options:
      upgrade_node_always_cordon:
        description: Drain a Node that is not Ready too.
        type: raw
        default: false
      upgrade_node_uncordon_after_drain_failure:
        description: Uncordon a Node whose drain failed.
        type: raw
        default: true
      upgrade_node_fail_if_drain_fails:
        description: False goes on with the pods still there.
        type: raw
        default: true

  uncordon_host:
    short_description: Uncordon the Node of the play's own host
    description:
      - Waits until the Node is Ready, then lifts the cordon if C(drain_host) set it.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_ready_timeout:
        description: Time for a Node to register or become Ready.
        type: raw
        default: 300
