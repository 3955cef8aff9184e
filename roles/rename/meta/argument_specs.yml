---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Move a node to another name (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.rename), which needs C(nodename_hosts). It takes these
        options and those of the roles C(resolve) and C(drain).
    options:
      nodename_rename_accept_bound:
        description: Whether to rename although volumes or workloads are bound to the old name.
        type: raw
        default: false
      nodename_rename_skip_refused:
        description: Whether a host that cannot be renamed is listed and skipped. Otherwise it stops the run.
        type: raw
        default: false
