---
minor_changes:
  - >-
    The audits warn of what keeps AWS's controllers from finding a Node, with the codes ``provider_id_inexact``,
    ``kubelet_provider_id_wrong``, ``kubelet_node_ip_wrong``, ``address_not_primary``, ``node_uninitialized`` and
    ``cluster_tag_missing``.
  - The metrics of ``audit`` have the time at which each certificate expires.
breaking_changes:
  - >-
    With ``nodename_audit_fail_on=warning``, the new warnings can fail an audit that passed. Follow their fixes, or list
    their codes in ``nodename_audit_ignore``.
  - >-
    The live inventory leaves out virtual-kubelet, HyperPod, EKS Auto Mode, Bottlerocket, Talos and Windows Nodes, and
    puts a server that runs only etcd into ``kube_control_plane``. If your own plays reach such Nodes, list them in
    another inventory source.
bugfixes:
  - The audits no longer fault SageMaker HyperPod and virtual-kubelet Nodes, and neither kind is ever proven dead.
  - A ``kubelet.service`` that calls the kubelet plainly, as on kops, is read as the layout ``other``.
