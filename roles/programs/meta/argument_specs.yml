---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Install kubeadm, the kubelet and kubectl (internal)
    description:
      - Serves the playbooks C(nodename.kube.install) and C(nodename.kube.upgrade) only. The role C(nodename.kube.install)
        describes its options.
