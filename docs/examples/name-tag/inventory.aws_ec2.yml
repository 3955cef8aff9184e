---
# ansible-playbook -i inventory.aws_ec2.yml nodename.kube.names
# Name each Node after its instance's Name tag. An invalid or repeated tag stops the run.
plugin: amazon.aws.aws_ec2
regions: [eu-west-1]
filters:
  tag:Cluster: demo
  instance-state-name: running
# Before ansible-core 2.19, any expression on the tags runs the Jinja that a tag may hold.
exclude_filters:
  - tag-value: !unsafe ["*{{*", "*{%*", "*{#*"]
# Not tag:Name, which would merge two instances of one name into a single host.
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
  # An instance without the tag gets the strategy's name. To follow a changed tag, run nodename.kube.rename.
  kube_node_name: (ec2_ec2_tags | default(ec2_tags)).get('Name', '')
  nodename_ec2_api: "true"
