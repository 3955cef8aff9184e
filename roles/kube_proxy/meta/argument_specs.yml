---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Give kube-proxy the node name
    description:
      - Makes the DaemonSet take the name from C(spec.nodeName) and clears a name from the shared ConfigMap,
        or sets C(hostnameOverride) in the host's own file.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_kube_proxy:
        description: "How kube-proxy runs: C(daemonset), C(host) (a service or static pod with its own configuration\
          \ file) or C(none)."
        type: raw
        default: daemonset
      nodename_kube_proxy_config:
        description: "The configuration file of a kube-proxy that runs on the host. Default: The one in use,\
          \ else C(/var/lib/kube-proxy/config.conf)."
        type: raw
