---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Delete the Nodes of dead instances (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.prune). It takes these options and those of the role
        C(resolve).
    options:
      nodename_prune_after:
        description: How long a Node must have been not Ready before C(prune) deletes it.
        type: raw
        default: 600
      nodename_prune_max:
        description: The most Nodes that C(prune) may delete, as a number or as a percentage of all Nodes,
          which allows at least one. With more dead Nodes it fails and deletes none.
        type: raw
        default: 20%
