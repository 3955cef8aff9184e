---
major_changes:
  - The playbook ``renew`` renews the certificates of control planes and kubelets, even when all have expired.
  - The playbook ``approve`` approves the kubelets' serving requests that EC2 confirms.
  - >-
    The playbook ``reconfigure`` applies changes in ``nodename_kubeadm_overrides`` to a running cluster. ``install``
    names such a difference, and ``audit`` reports it as the warning ``settings_differ``.
minor_changes:
  - "``nodename_cloud_provider=none`` takes ``--cloud-provider=external`` off the kubelet."
