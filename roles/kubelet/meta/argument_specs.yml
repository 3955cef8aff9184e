---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Give the kubelet its node name, providerID and cluster DNS
    description:
      - Edits the files that the kubelet's unit reads, and keeps their other flags and comments. Restarts a
        joined host's kubelet if something changed, and restores the files if it does not come back.
      - Also repairs the shared kubelet ConfigMap and empty providerIDs.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_cluster_dns:
        description: "The DNS servers for pods, as a list or with commas between. Default: The cluster's value\
          \ stays."
        type: raw
      nodename_cloud_provider:
        description: "With C(external) the kubelet gets C(--cloud-provider=external), and with C(none) it loses\
          \ that flag. Default: The flag stays as it is."
        type: raw
      nodename_restart_timeout:
        description: How long a restarted kubelet may take to be healthy before its old files are restored.
        type: raw
        default: 60
