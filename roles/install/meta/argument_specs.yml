---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Start a kubeadm cluster and join hosts to it (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.install), which takes these options and those of the
        roles C(resolve), C(kubelet), C(kubeadm) and C(kube_proxy).
    options:
      nodename_ready_timeout:
        description: How long a Node may take to register or to become Ready.
        type: raw
        default: 300
      nodename_kube_source:
        description: "Where the programs come from: C(preinstalled), C(package) or C(binary). Default: C(preinstalled)\
          \ if the host has that version, else C(package)."
        type: raw
      nodename_binary_url:
        description: The download site, which has C(release/VERSION/bin/linux/ARCH/) below it.
        type: raw
        default: https://dl.k8s.io
      nodename_package_url:
        description: The package repository. C(/v1.MINOR) is added to it.
        type: raw
        default: "https://pkgs.k8s.io/core:/stable:"
      nodename_manifests:
        description: Files on the controller, or URLs, that are applied after the joins.
        type: raw
      nodename_save_kubeconfig:
        description: A path on the controller where C(install) and C(renew) save the cluster's admin kubeconfig,
          with mode 0600.
        type: raw
      nodename_topology_labels:
        description: Whether C(install) labels each Node with its zone, region and instance type, unless a
          cloud controller will.
        type: raw
        default: false
      nodename_join_batch:
        description: "How many workers join at a time. Default: C(25)."
        type: raw
      nodename_replace_dead:
        description: Whether C(install) first removes the dead Nodes and etcd members that are in a new host's
          way.
        type: raw
        default: false
