---
# ansible-playbook -i inventory.aws_ec2.yml nodename.kube.names
# Needs amazon.aws and boto3 on the controller. The file's name must end in aws_ec2.yml.
plugin: amazon.aws.aws_ec2
regions: [eu-west-1]
filters:
  tag:Cluster: demo
  instance-state-name: running
# Before ansible-core 2.19, any expression on the tags runs the Jinja that a tag may hold.
exclude_filters:
  - tag-value: !unsafe ["*{{*", "*{%*", "*{#*"]
hostnames: [instance-id]
hostvars_prefix: ec2_
strict: true
# With this prefix the tags are ec2_ec2_tags from amazon.aws 11.2, and ec2_tags before it.
# get() allows for a missing tag. default() in its place would also hide that both variables are missing.
groups:
  kube_control_plane: (ec2_ec2_tags | default(ec2_tags)).get('Role') == 'control-plane'
  kube_node: (ec2_ec2_tags | default(ec2_tags)).get('Role') != 'control-plane'
compose:
  ansible_host: ec2_private_ip_address | default(ec2_ipv6_address)
  # Pin the short form of EC2's name, such as ip-10-0-0-5. For an IPv6-only instance that is its id.
  kube_node_name: >-
    ((ec2_private_dns_name if ec2_private_ip_address is defined else ec2_instance_id)
    | nodename.kube.split_hostname).short | nodename.kube.node_name
  # A tag such as "169.254.20.10, 10.96.0.10" becomes a list. Without it, the service range's DNS address is used.
  nodename_cluster_dns: (ec2_ec2_tags | default(ec2_tags)).get('ClusterDNS', '') | nodename.kube.cluster_dns('10.96.0.0/12')
  # Ask the EC2 API, so that the hosts need no metadata service.
  nodename_ec2_api: "true"
