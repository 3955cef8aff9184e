"""Read the hosts and the cluster, and decide every name. All other workflows start with this."""
