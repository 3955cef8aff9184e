---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Applies changed settings to a kubeadm cluster (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.reconfigure), which reads C(nodename_kubeadm_overrides).
