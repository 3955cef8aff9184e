---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Decide each host's node name
    description:
      - Takes the pin, else the name in the kubelet's certificate, else the strategy's. Checks the names against
        each other and the live Nodes, and changes nothing.
      - Sets C(kube_node_name), C(kube_override_hostname) and C(nodename_kubelet_flags) on each host.
      - C(nodename_kubelet_flags) includes C(nodename_cluster_dns), which the role C(nodename.kube.kubelet)
        describes.
    options:
      kube_node_name:
        description: Pins the host's name.
        type: raw
      kube_override_hostname:
        description: Pins the name too, when the inventory sets it. The default that kubespray's roles give
          it is not a pin.
        type: raw
      nodename_strategy:
        description: "How a host is named that has no pin and has not joined: C(private_dns), C(local_hostname),\
          \ C(short), C(instance_id) or C(inventory). Default: C(private_dns), or C(inventory) off EC2."
        type: raw
      nodename_domain:
        description: "Which of the hostname's DHCP domains the strategy C(local_hostname) uses. Default: The\
          \ first."
        type: raw
      nodename_ec2:
        description: Set it to false for a host that is not on EC2. No metadata is then read.
        type: raw
        default: true
      nodename_imds_endpoint:
        description: "The URL of the metadata service. Default: C(AWS_EC2_METADATA_SERVICE_ENDPOINT), else\
          \ AWS's address."
        type: raw
      nodename_ec2_api:
        description: Whether the controller asks the EC2 API for names. C(drain) then also asks it about an
          instance that no Node has the providerID of.
        type: raw
        default: false
      nodename_aws_region:
        description: "The region for the EC2 API. A host's metadata, or C(placement) in the inventory, comes\
          \ before this. Default: C(AWS_REGION), C(AWS_DEFAULT_REGION), the profile's."
        type: raw
      nodename_aws_profile:
        description: "The AWS profile for the EC2 API. Default: boto3's credential chain."
        type: raw
      nodename_ec2_endpoint_url:
        description: "The URL of the EC2 API. Default: The region's."
        type: raw
      nodename_eks_identity:
        description: "An EKS node's IAM identity may register only one name. This says which: C(private_dns)\
          \ or C(instance_id). Default: C(instance_id) if the kubelet already goes by it, else C(private_dns)."
        type: raw
      nodename_root:
        description: A folder under which every path of the host is taken. With any folder but C(/), nothing
          runs as root and nothing is restarted.
        type: raw
        default: /
      nodename_layout:
        description: "Where the kubelet reads its settings: C(auto), C(kubeadm), C(kubespray), C(eks), C(k3s)\
          \ or C(rke2)."
        type: raw
        default: auto
      nodename_break_lock:
        description: The id of a run that was killed on another controller. This run takes over its locks.
        type: raw
      nodename_check_nodes:
        description: Whether the names are checked against the live Nodes.
        type: raw
        default: true
      nodename_kubeconfig:
        description: "A kubeconfig on the controller. Default: A control plane's admin kubeconfig."
        type: raw
      nodename_kube_context:
        description: "The context to use on the controller. Default: The current one."
        type: raw
      nodename_kubectl:
        description: The kubectl program on the controller.
        type: raw
        default: kubectl
      nodename_api_timeout:
        description: How long to keep trying an API that does not answer.
        type: raw
        default: 180
      nodename_report:
        description: A path on the controller where C(names) and both audits write their result as JSON.
        type: raw
      nodename_write_host_vars:
        description: Whether the playbook C(names) writes its results into C(host_vars).
        type: raw
        default: false
      nodename_host_vars_dir:
        description: "The folder that those results are written into. Default: C(host_vars) beside the inventory."
        type: raw
      nodename_etcd_snapshots:
        description: How many etcd snapshots are kept on each control plane. With 0, none is taken.
        type: raw
        default: 5
      nodename_etcd_snapshot_dir:
        description: The folder on the control plane that holds them.
        type: raw
        default: /var/backups/nodename
