---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Upgrade one batch of a kubeadm cluster (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.upgrade), which needs C(kube_version). It takes these
        options, the programs' source as C(install) does, and the options of C(drain_host) in the role C(drain).
    options:
      nodename_serial:
        description: "How many hosts at a time have their kubelet restarted, and how many workers at a time\
          \ are upgraded or renamed. Default: C(serial)."
        type: raw
      nodename_upgrade_args:
        description: Further arguments for both C(kubeadm upgrade apply) and C(kubeadm upgrade node), as a
          list or with spaces between.
        type: raw
      upgrade_node_confirm:
        description: Whether to ask before each batch is upgraded.
        type: raw
        default: false
      upgrade_node_pause_seconds:
        description: How long to wait before each batch is upgraded.
        type: raw
        default: 0
      upgrade_node_post_upgrade_confirm:
        description: Whether to ask before each batch is uncordoned.
        type: raw
        default: false
      upgrade_node_post_upgrade_pause_seconds:
        description: How long to wait before each batch is uncordoned.
        type: raw
        default: 0
