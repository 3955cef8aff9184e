---
major_changes:
  - Instances can name themselves and join at first boot, without Ansible. The playbook ``image`` installs the program
    ``nodename-boot`` and seals the image, and ``publish_join`` keeps a short-lived token in an SSM parameter. See
    ``docs/boot.md``, which takes the place of the example ``user-data.sh``. Running ``install`` on localhost still works.
minor_changes:
  - With ``nodename_join_parameter``, ``upgrade`` refreshes that parameter, and ``audit_cluster`` reports
    ``join_token_expiring`` and ``join_version_outdated``.
bugfixes:
  - A host that joins with ``nodename_join_token`` alone and without ``kube_version`` now gets the cluster's version, if
    its own kubeadm is missing or of another minor version.
  - When a dead Node holds the name of such a host, ``install`` no longer suggests ``nodename_replace_dead``, which cannot
    work with a token alone.
