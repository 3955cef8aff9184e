---
# Every option is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Give the kubelet its node name, providerID and cluster DNS
    description:
      - Edits the files that the kubelet's unit reads, and keeps their other flags and comments. Restarts a joined
        host's kubelet if something changed, and restores the files if it does not come back.
      - Also mends the shared kubelet ConfigMap and empty providerIDs.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_cluster_dns:
        description: DNS servers for pods, as a list or with commas between. If unset, the cluster's value stays.
        type: raw
      nodename_cloud_provider:
        description: C(external) adds C(--cloud-provider=external).
        type: raw
      nodename_restart_timeout:
        description: Time for a restarted kubelet to be healthy, before its old files are restored.
        type: raw
        default: 60
