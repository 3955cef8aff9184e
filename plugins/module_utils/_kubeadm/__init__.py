"""kubeadm and its etcd, on a host."""
