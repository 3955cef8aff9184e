---
# Every option is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Start a kubeadm cluster and join hosts to it (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.install), which takes these options and those of the roles
        C(resolve), C(kubelet), C(kubeadm) and C(kube_proxy).
    options:
      nodename_kube_source:
        description: >-
          C(preinstalled), C(package) or C(binary). If unset, C(preinstalled) if the host has that version, else
          C(package).
        type: raw
      nodename_package_url:
        description: Package repository, to which C(/v1.MINOR) is added.
        type: raw
        default: "https://pkgs.k8s.io/core:/stable:"
      nodename_binary_url:
        description: Download site, with C(release/VERSION/bin/linux/ARCH/) below it.
        type: raw
        default: https://dl.k8s.io
      nodename_manifests:
        description: Files on the controller, or URLs, to apply after the joins.
        type: raw
      nodename_join_batch:
        description: Workers that join at once, as a number or a percentage. If unset, 25.
        type: raw
      nodename_ready_timeout:
        description: Time for a Node to register or become Ready.
        type: raw
        default: 300
