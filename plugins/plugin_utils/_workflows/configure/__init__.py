"""The playbook configure, and the roles kubelet, kubeadm and kube_proxy."""
