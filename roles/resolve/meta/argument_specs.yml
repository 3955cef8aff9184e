---
# Every option is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Decide each host's node name
    description:
      - Takes the pin, else the name in the kubelet's certificate, else the strategy's. Checks the names against each
        other and the live Nodes, and changes nothing.
      - Sets C(kube_node_name), C(kube_override_hostname) and C(nodename_kubelet_flags) on each host.
      - C(nodename_kubelet_flags) includes C(nodename_cluster_dns), which the role C(nodename.kube.kubelet) describes.
    options:
      kube_node_name:
        description: Pins the host's name.
        type: raw
      kube_override_hostname:
        description: Also a pin, when the inventory sets it. kubespray's role default is none.
        type: raw
      nodename_strategy:
        description: >-
          C(private_dns), C(local_hostname), C(short), C(instance_id) or C(inventory): the name of a host that has no
          pin and has not joined. If unset, C(private_dns), or C(inventory) off EC2.
        type: raw
      nodename_domain:
        description: Which of the hostname's DHCP domains C(local_hostname) uses. If unset, the first.
        type: raw
      nodename_ec2:
        description: False for a host that is not on EC2, so that no metadata is read.
        type: raw
        default: true
      nodename_imds_endpoint:
        description: URL of the metadata service. If unset, C(AWS_EC2_METADATA_SERVICE_ENDPOINT), else AWS's address.
        type: raw
      nodename_ec2_api:
        description: Take C(PrivateDnsName) from the EC2 API, on the controller.
        type: raw
        default: false
      nodename_aws_region:
        description: >-
          Region for the EC2 API, where neither metadata nor the inventory's C(placement) gives one. If unset,
          C(AWS_REGION), C(AWS_DEFAULT_REGION), the profile's.
        type: raw
      nodename_aws_profile:
        description: AWS profile for the EC2 API. If unset, boto3's credential chain.
        type: raw
      nodename_ec2_endpoint_url:
        description: URL of the EC2 API. If unset, the region's.
        type: raw
      nodename_eks_identity:
        description: >-
          C(private_dns) or C(instance_id): the one name that an EKS node's IAM identity may register. If unset,
          C(instance_id) if the kubelet already goes by it, else C(private_dns).
        type: raw
      nodename_root:
        description: A folder that prefixes every host path. With any but C(/), nothing escalates or restarts.
        type: raw
        default: /
      nodename_layout:
        description: >-
          C(auto), C(kubeadm), C(kubespray) or C(eks): where the kubelet reads its settings.
        type: raw
        default: auto
      nodename_break_lock:
        description: The id of a run that was killed on another controller, whose locks this run takes over.
        type: raw
      nodename_check_nodes:
        description: Check the names against the live Nodes.
        type: raw
        default: true
      nodename_kubeconfig:
        description: A kubeconfig on the controller. If unset, a control plane's admin kubeconfig.
        type: raw
      nodename_kube_context:
        description: The context to use on the controller. If unset, the current one.
        type: raw
      nodename_kubectl:
        description: kubectl on the controller.
        type: raw
        default: kubectl
      nodename_api_timeout:
        description: Time to keep trying an API that does not answer.
        type: raw
        default: 180
      nodename_report:
        description: Path on the controller where C(names) and C(audit) write their result as JSON.
        type: raw
      nodename_write_host_vars:
        description: Have the playbook C(names) write its results into C(host_vars).
        type: raw
        default: false
      nodename_host_vars_dir:
        description: Where to write them. If unset, C(host_vars) beside the inventory.
        type: raw
