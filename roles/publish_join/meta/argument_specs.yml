---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Publish a token for instances that join at boot (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.publish_join). It takes these options and those of the
        role C(resolve).
    options:
      nodename_join_parameter:
        description: The name of the SSM parameter that C(publish_join) writes and C(nodename-boot join) reads.
          With it, C(upgrade) refreshes the parameter and C(audit_cluster) checks it.
        type: raw
      nodename_join_ttl:
        description: How long a published token lasts.
        type: raw
        default: 10800
      nodename_join_kms_key:
        description: "The KMS key that encrypts the parameter. Default: The key that it has, else the account's\
          \ default."
        type: raw
      nodename_ssm_endpoint_url:
        description: "The URL of the SSM API. Default: The region's."
        type: raw
