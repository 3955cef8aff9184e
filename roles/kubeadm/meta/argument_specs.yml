---
# Every option is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Write kubeadm's init or join file with the node name
    description:
      - Writes C(/etc/kubernetes/kubeadm-init.yaml) or C(kubeadm-join.yaml), and corrects the name in other kubeadm
        files. It neither initialises nor joins.
      - C(nodename_kubeadm_overrides) maps a kind, such as C(ClusterConfiguration), to the settings merged into it.
        C(nodename_join_token) and, for a control plane, C(nodename_certificate_key) complete the join file. These three
        are not listed as options, since validation would template or log them.
      - Also takes the options of the role C(nodename.kube.resolve), and C(nodename_cluster_dns),
        C(nodename_cloud_provider) and C(nodename_kube_proxy).
    options:
      kube_version:
        description: >-
          All three parts, with or without C(v). Required for C(upgrade). If unset, for C(install) the cluster's, else
          the host's kubeadm's.
        type: raw
      bin_dir:
        description: Folder of the Kubernetes programs on the host. If unset, the kubelet's, else C(/usr/local/bin).
        type: raw
      nodename_api_endpoint:
        description: >-
          C(HOST[:PORT]) by which nodes reach the API. If unset, the cluster's, or for a new one the first control
          plane's address.
        type: raw
      nodename_ca_cert_hash:
        description: Hashes of the cluster's CA, for use with a join token.
        type: raw
