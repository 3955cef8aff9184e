---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Renews the certificates of a kubeadm cluster (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.renew), which takes these options.
    options:
      nodename_save_kubeconfig:
        description: A path on the controller where C(install) and C(renew) save the cluster's admin kubeconfig,
          with mode 0600.
        type: raw
      nodename_certificate_days:
        description: How many days before a certificate expires C(audit) warns of it, and C(renew) renews it.
        type: raw
        default: 30
      nodename_renew_all:
        description: Whether C(renew) renews all the control planes' certificates, however long they still
          last.
        type: raw
        default: false
