---
__nodename_pattern: "{{ [nodename_hosts | default(__nodename_default_hosts)] | flatten | join(',') }}"
__nodename_default_hosts: ~{{ __nodename_grouping.nodes }}${{ __nodename_parent }}
__nodename_control_planes: ~{{ __nodename_grouping.servers }}${{ __nodename_parent }}
__nodename_sizes: "{{ hostvars.localhost.__resolve_batches | default({}) }}"
__nodename_default_batch: "{{ serial | default('20%', true) }}"
__nodename_default_join_batch: 25
__nodename_batch: "{{ __nodename_sizes.batch | default(__nodename_default_batch) }}"
__nodename_join_batch: "{{ __nodename_sizes.join_batch | default(__nodename_default_join_batch) }}"

# The groups of kubespray, k3s-ansible, rke2-ansible and lablabs.rke2. The first that have hosts count.
__nodename_groupings:
  - {nodes: "(kube[_-](control[_-]plane|master|node)|calico[_-]rr)", servers: "kube[_-](control[_-]plane|master)"}
  - {nodes: (server|agent), servers: server, parent: k3s_cluster}
  - {nodes: rke2_(servers|agents), servers: rke2_servers}
  - {nodes: (masters|workers), servers: masters, parent: k8s_cluster}
__nodename_grouping_index: >-
  {% set found = [] %}{% for each in __nodename_groupings if groups is defined -%}
  {% set hosts = groups | select('match', each.nodes ~ '$') | map('extract', groups) | flatten -%}
  {% if hosts | intersect(groups[each.parent | default('all')] | default([])) -%}
  {% set _ = found.append(loop.index0) %}{% endif %}{% endfor %}{{ found | first | default(0) }}
__nodename_grouping: "{{ __nodename_groupings[__nodename_grouping_index | int] }}"
__nodename_parent: "{{ ',&' ~ __nodename_grouping.parent if 'parent' in __nodename_grouping else '' }}"

# remove and prune read these hosts first, and work with an inventory that has none. A pattern would warn of that.
__nodename_all_nodes: >-
  {{ (query('ansible.builtin.inventory_hostnames', __nodename_default_hosts) if __nodename_has.nodes else [])
     | union(query('ansible.builtin.inventory_hostnames', __nodename_pattern)
             if nodename_hosts | default('') else []) }}
__nodename_all_control_planes: >-
  {{ query('ansible.builtin.inventory_hostnames', __nodename_control_planes) if __nodename_has.servers else [] }}
__nodename_has:
  nodes: "{{ groups | select('match', __nodename_grouping.nodes ~ '$') | list }}"
  servers: "{{ groups | select('match', __nodename_grouping.servers ~ '$') | list }}"

# One more pattern for the plays after the first. It excludes the hosts that the first has left out, if any.
__nodename_remaining: >-
  {{ '!' ~ __nodename_sizes.left_out | join(',!') ~ ',' if __nodename_sizes.left_out | default([])
     else __nodename_hosts }}

# A play without hosts would end in success. This sends it to localhost instead, where it does nothing but refuse.
__nodename_hosts: "{{ 'localhost' if __nodename_refusal else __nodename_pattern }}"
__nodename_refusal: >-
  {{ '' if __nodename_pattern and query('ansible.builtin.inventory_hostnames', __nodename_pattern)
     else 'nodename_hosts (' ~ __nodename_pattern ~ ') matches no host. Correct it, or give an inventory with -i.'
       if nodename_hosts is defined
     else __nodename_no_default }}
__nodename_no_default: No host is in kube_control_plane or kube_node. Give an inventory with -i, or set nodename_hosts.
