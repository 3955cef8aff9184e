---
# Packer's inventory has one host, in no group.
__nodename_default_hosts: >-
  {{ 'all' if groups is defined and groups.all | length == 1
     else '~' ~ __nodename_grouping.nodes ~ '$' ~ __nodename_parent }}
