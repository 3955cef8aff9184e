---
# Optional: hand kubespray each host's providerID, and the cluster DNS servers below.
kubelet_custom_flags: "{{ nodename_kubelet_flags }}"

# kubespray's node-local cache, then its DNS Service.
nodename_cluster_dns: [169.254.25.10, 10.233.0.3]
