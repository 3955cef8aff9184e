---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Write kubeadm's init or join file with the node name
    description:
      - Writes C(/etc/kubernetes/kubeadm-init.yaml) or C(kubeadm-join.yaml), and corrects the name in other
        kubeadm files. It neither initialises nor joins.
      - C(nodename_kubeadm_overrides) maps a kind, such as C(ClusterConfiguration), to the settings merged
        into it. C(nodename_join_token) and, for a control plane, C(nodename_certificate_key) complete the
        join file. These three are not listed as options, since validation would template or log them.
      - Also takes the options of the role C(nodename.kube.resolve), and C(nodename_cluster_dns), C(nodename_cloud_provider)
        and C(nodename_kube_proxy).
    options:
      kube_version:
        description: "The version of Kubernetes, with all three parts and with or without C(v). C(upgrade)\
          \ requires it. Default: For C(install) the cluster's, else the host's kubeadm's."
        type: raw
      bin_dir:
        description: "The folder of the Kubernetes programs on the host. Default: The kubelet's, else C(/usr/local/bin)."
        type: raw
      nodename_api_endpoint:
        description: "The C(HOST[:PORT]) at which nodes reach the API. Default: The cluster's, or for a new\
          \ one the first control plane's address."
        type: raw
      nodename_ca_cert_hash:
        description: The hashes of the cluster's CA, which a join token needs.
        type: raw
