---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Prepare an image whose instances name themselves (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.image). It takes these options and those of the role
        C(resolve).
    options:
      nodename_seal:
        description: Whether C(image) also wipes whatever would make two instances one.
        type: raw
        default: false
      nodename_join_parameter:
        description: The name of the SSM parameter that C(publish_join) writes and C(nodename-boot join) reads.
          With it, C(upgrade) refreshes the parameter and C(audit_cluster) checks it.
        type: raw
      nodename_ssm_endpoint_url:
        description: "The URL of the SSM API. Default: The region's."
        type: raw
