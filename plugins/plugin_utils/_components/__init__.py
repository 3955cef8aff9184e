"""Plans for the files of the kubelet, kubeadm and kube-proxy, and for their programs."""
