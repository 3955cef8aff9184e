---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Take Nodes out of the cluster for good (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.remove). It takes these options and those of the roles
        C(resolve) and C(drain).
    options:
      nodename_assume_gone:
        description: Set it to true to vouch that the unreachable targets of C(remove) are off for good.
        type: raw
        default: false
      nodename_volume_timeout:
        description: How long to wait for a Node's volumes to be detached.
        type: raw
        default: 300
