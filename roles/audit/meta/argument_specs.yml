---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Check that every component agrees on the node name
    description:
      - Prints a table of hosts against components, and each finding with its fix. Changes nothing.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_report:
        description: A path on the controller where C(names) and both audits write their result as JSON.
        type: raw
      nodename_audit_fail_on:
        description: "The lowest severity that fails the audit: C(error), C(warning), C(info) or C(never)."
        type: raw
        default: error
      nodename_audit_ignore:
        description: Codes to leave out of the audit, and out of the checks before an upgrade.
        type: raw
      nodename_metrics:
        description: A path on the controller where either audit, or C(events), writes metrics for Prometheus.
        type: raw
      nodename_certificate_days:
        description: How many days before a certificate expires C(audit) warns of it, and C(renew) renews it.
        type: raw
        default: 30
      nodename_node_proxy:
        description: Whether C(audit_cluster) asks each kubelet for its configuration, which needs C(get) on
          C(nodes/proxy).
        type: raw
        default: false
  cluster:
    short_description: Check the Nodes with a kubeconfig alone
    description:
      - Runs on the controller, and logs in to no host. Changes nothing.
      - Takes the options of the entry point C(main), and those of C(nodename.kube.resolve) for the APIs and
        the strategy.
