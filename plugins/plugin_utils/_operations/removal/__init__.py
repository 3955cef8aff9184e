"""Take dead Nodes and their etcd members out."""
