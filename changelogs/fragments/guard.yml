---
major_changes:
  - >-
    One guard looks at the cluster, the host and EC2 again just before each eviction, stop, reset and deletion, and
    refuses what would do harm.
minor_changes:
  - >-
    ``nodename_tasks_before_drain``, ``nodename_tasks_before_uncordon`` and ``nodename_tasks_after_uncordon`` name task
    files that run for each host that is taken down.
  - Each playbook that changes something carries its name as a tag.
  - A cordon lasts until the last reason for it has ended. ``uncordon`` ends all of them.
  - >-
    Each step reaches the API through one ``kubectl proxy`` on a private socket, so a credential plugin runs once for
    each step. Drains post their evictions directly, for all Nodes side by side.
  - >-
    Nodes get the annotation ``nodename.kube/account``, so that credentials of another AWS account never take their
    instances for gone.
  - >-
    ``upgrade`` names the Nodes that it leaves behind, and ``install --check`` shows the API endpoint and the subnets.
    ``node_info`` returns ``runtime_version``.
  - Both audits tell of a dead control plane's etcd member.
breaking_changes:
  - >-
    ``remove``, ``prune``, ``drain``, ``uncordon`` and ``events`` are no longer tagged ``always``, and neither is the
    first play of ``configure``, ``install``, ``upgrade`` and ``rename``. If you run one with ``--tags``, add its name.
  - >-
    ``remove`` ignores a ``nodename_hosts`` from the inventory, and refuses one that is given beside
    ``nodename_targets``. Give one of the two with ``-e``. In ``remove`` and ``rename``, each part of the pattern must
    match a host or name a group. In the other playbooks that change hosts, each exclusion must, in ``--limit`` too.
  - >-
    ``remove`` works on a host that answers in a play of that host's own, so the drain settings are now that host's. Move
    any that you set for localhost alone.
  - >-
    ``remove``, ``drain``, ``drain_host``, ``upgrade`` and ``rename`` refuse a host that answers as another instance
    than its ``instance_id``. Correct the inventory.
  - >-
    For a day after ``remove``, the name and the address of the removed Node do not stand for its successor. Give the
    successor's instance id.
  - >-
    No control plane is taken down while another is not Ready, or is cordoned by unfinished work, whatever the cause.
    Repair or remove that one first. ``drain_host`` takes one control plane at a time, so give its play ``serial: 1``.
  - >-
    A Node is proven dead only if its kubelet is silent too. Let the kubeconfig of ``prune`` and ``remove`` list the
    Leases in ``kube-node-lease``.
  - >-
    ``audit_cluster`` reports an instance that EC2 does not know as ``instance_gone`` only if its Node is proven dead,
    and otherwise as the warning ``not_checked``. Set ``nodename_audit_fail_on=warning`` to fail for those too.
  - >-
    A playbook stops if the inventory plugin has failed or has an unknown option, or if an inventory without hosts would
    lead to a kubeconfig that nobody named. Correct the inventory, or set ``nodename_kubeconfig``.
  - >-
    A variable whose name is almost that of a setting stops the playbook. Rename such a variable of your own, or start
    it with an underscore.
  - >-
    ``upgrade`` refuses ``upgrade_node_confirm`` and ``upgrade_node_post_upgrade_confirm`` without a terminal. Set them
    to false in unattended runs.
  - >-
    ``upgrade`` refuses cgroup v1 from 1.35, containerd 1.x from 1.38, the step to etcd 3.6 from before 3.5.20, and
    kubeadm 1.34.0, 1.34.1 and 1.35.0 on the hosts that they fail on. No playbook starts a kubelet with a flag or an
    in-tree cloud provider that its release has removed. Each message says how to go on.
  - >-
    A kubeconfig's credential plugin can no longer prompt at the terminal, as for an MFA code. Log in before the run.
  - >-
    The restore of etcd needs ``etcdutl`` 3.5.10 or later and the variable ``REVISION``, and keeps the old data in
    ``/var/lib/etcd-replaced``. Copy its steps from the manual again.
bugfixes:
  - >-
    ``remove`` no longer resets the machine that has taken over a dead host's address, or the last Ready control plane
    when another goes down during the run.
  - >-
    ``prune`` and ``remove`` no longer take an instance of another account, or one that EKS Auto Mode hides, for dead.
  - >-
    ``prune`` goes on past a region that proves nothing, prunes a Node without a providerID that is named after its
    instance, and lifts its taint from a Node that is Ready again.
  - A finalizer that keeps a deleted Node fails the run.
  - A run stays in its cluster when the kubeconfig's current context changes.
  - A rename that was stopped in its drain is called off by uncordoning its Node, or by asking for the old name.
  - "``upgrade --check --diff`` works with workers, and ``--check`` neither asks nor waits."
  - A kuberc that makes deletions interactive no longer stops them.
  - A pod that tolerates the cordon and comes back to the Node is left alone.
  - >-
    The restore of etcd stops at an error, can be repeated, and never lets the revision go back. ``rename`` works after
    one, and ``remove`` deletes the data that it replaced.
  - >-
    An alarm of etcd is named, and NOSPACE no longer makes every member look dead. ``--listen-client-http-urls`` works.
  - >-
    ``remove`` ends an agent's containers under another ``data-dir``, and ``rename`` knows the cloud controller of k3s
    and RKE2 by its providerID.
