---
# Every option is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Upgrade one batch of a kubeadm cluster (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.upgrade), which needs C(kube_version). It takes these options,
        the programs' source as C(install) does, and the options of C(drain_host) in the role C(drain).
    options:
      nodename_serial:
        description: Workers to upgrade at once, as a number or a percentage. If unset, C(serial) or 20%.
        type: raw
      nodename_upgrade_args:
        description: Further arguments for both C(kubeadm upgrade apply) and C(kubeadm upgrade node).
        type: raw
      upgrade_node_confirm:
        description: Ask before each batch is upgraded.
        type: raw
        default: false
      upgrade_node_pause_seconds:
        description: Time to wait instead.
        type: raw
        default: 0
      upgrade_node_post_upgrade_confirm:
        description: Ask before each batch is uncordoned.
        type: raw
        default: false
      upgrade_node_post_upgrade_pause_seconds:
        description: Time to wait instead.
        type: raw
        default: 0
