---
ancestor: null
releases:
  2.0.0:
    changes:
      breaking_changes:
        - A Node is proven dead only if its kubelet is silent too. Let the kubeconfig
          of ``prune`` and ``remove`` list the Leases in ``kube-node-lease``.
        - A kubeconfig's credential plugin can no longer prompt at the terminal, as
          for an MFA code. Log in before the run.
        - A playbook stops if the inventory plugin has failed or has an unknown option,
          or if an inventory without hosts would lead to a kubeconfig that nobody
          named. Correct the inventory, or set ``nodename_kubeconfig``.
        - A variable whose name is almost that of a setting stops the playbook. Rename
          such a variable of your own, or start it with an underscore.
        - For a day after ``remove``, the name and the address of the removed Node
          do not stand for its successor. Give the successor's instance id.
        - 'No control plane is taken down while another is not Ready, or is cordoned
          by unfinished work, whatever the cause. Repair or remove that one first.
          ``drain_host`` takes one control plane at a time, so give its play ``serial:
          1``.'
        - The example rules for ``events`` name their lifecycle hooks, and send ``running``
          and the warning of a capacity reservation. Deploy ``eventbridge.json`` again
          with your own hooks' names, and uncordon by hand the Nodes that an earlier
          release has cordoned.
        - The live inventory leaves out virtual-kubelet, HyperPod, EKS Auto Mode,
          Bottlerocket, Talos and Windows Nodes, and puts a server that runs only
          etcd into ``kube_control_plane``. If your own plays reach such Nodes, list
          them in another inventory source.
        - The restore of etcd needs ``etcdutl`` 3.5.10 or later and the variable ``REVISION``,
          and keeps the old data in ``/var/lib/etcd-replaced``. Copy its steps from
          the manual again.
        - With ``nodename_audit_fail_on=warning``, the new warnings can fail an audit
          that passed. Follow their fixes, or list their codes in ``nodename_audit_ignore``.
        - '``audit_cluster`` reports an instance that EC2 does not know as ``instance_gone``
          only if its Node is proven dead, and otherwise as the warning ``not_checked``.
          Set ``nodename_audit_fail_on=warning`` to fail for those too.'
        - '``events`` keeps at most ``nodename_advice_max`` Nodes cordoned for advice,
          and drains for a scheduled change only from ``nodename_maintenance_lead``
          before its start. Run it regularly, even when the queue is empty. To drain
          for all advice at once, set ``nodename_advice_max=100%`` and a long lead.'
        - '``remove`` ignores a ``nodename_hosts`` from the inventory, and refuses
          one that is given beside ``nodename_targets``. Give one of the two with
          ``-e``. In ``remove`` and ``rename``, each part of the pattern must match
          a host or name a group. In the other playbooks that change hosts, each exclusion
          must, in ``--limit`` too.'
        - '``remove`` works on a host that answers in a play of that host''s own,
          so the drain settings are now that host''s. Move any that you set for localhost
          alone.'
        - '``remove``, ``drain``, ``drain_host``, ``upgrade`` and ``rename`` refuse
          a host that answers as another instance than its ``instance_id``. Correct
          the inventory.'
        - '``remove``, ``prune``, ``drain``, ``uncordon`` and ``events`` are no longer
          tagged ``always``, and neither is the first play of ``configure``, ``install``,
          ``upgrade`` and ``rename``. If you run one with ``--tags``, add its name.'
        - '``upgrade`` refuses ``upgrade_node_confirm`` and ``upgrade_node_post_upgrade_confirm``
          without a terminal. Set them to false in unattended runs.'
        - '``upgrade`` refuses cgroup v1 from 1.35, containerd 1.x from 1.38, the
          step to etcd 3.6 from before 3.5.20, and kubeadm 1.34.0, 1.34.1 and 1.35.0
          on the hosts that they fail on. No playbook starts a kubelet with a flag
          or an in-tree cloud provider that its release has removed. Each message
          says how to go on.'
      bugfixes:
        - A Node without a providerID is no longer deleted if another machine has
          taken it over during ``rename`` or ``remove``.
        - A ``kubelet.service`` that calls the kubelet plainly, as on kops, is read
          as the layout ``other``.
        - A finalizer that keeps a deleted Node fails the run.
        - A host that joins with ``nodename_join_token`` alone and without ``kube_version``
          now gets the cluster's version, if its own kubeadm is missing or of another
          minor version.
        - A kuberc that makes deletions interactive no longer stops them.
        - A pod that tolerates the cordon and comes back to the Node is left alone.
        - A rename that was stopped in its drain is called off by uncordoning its
          Node, or by asking for the old name.
        - A resumed ``install``, ``rename`` or ``remove`` no longer takes out the
          etcd member of a machine that has replaced its host during the run.
        - A rollout refuses a host whose address has passed to another machine between
          the first checks and the host's turn.
        - A run no longer prints a censored line for each host, or ends on a skipped
          play.
        - A run stays in its cluster when the kubeconfig's current context changes.
        - An alarm of etcd is named, and NOSPACE no longer makes every member look
          dead. ``--listen-client-http-urls`` works.
        - The audit says why a host cannot be renamed, where it used to offer a ``rename``
          that was then refused.
        - The audits no longer fault SageMaker HyperPod and virtual-kubelet Nodes,
          and neither kind is ever proven dead.
        - The day for which ``remove`` spares a removed Node's successor counts from
          the deletion, however long the run took.
        - The restore of etcd stops at an error, can be repeated, and never lets the
          revision go back. ``rename`` works after one, and ``remove`` deletes the
          data that it replaced.
        - Three internal modules that came with 1.1.0 no longer claim to be from 1.0.0.
        - When a dead Node holds the name of such a host, ``install`` no longer suggests
          ``nodename_replace_dead``, which cannot work with a token alone.
        - '``events`` completes a launch hook only for a Node that takes pods, drains
          nothing for a termination that has failed, reads a scheduled change that
          also lists a dedicated host, keeps bodies that are no events, and heeds
          disruption budgets with ``--check``.'
        - '``prune`` and ``remove`` no longer take an instance of another account,
          or one that EKS Auto Mode hides, for dead.'
        - '``prune`` and ``remove`` no longer warn of a host pattern when the inventory
          has no nodes.'
        - '``prune`` goes on past a region that proves nothing, prunes a Node without
          a providerID that is named after its instance, and lifts its taint from
          a Node that is Ready again.'
        - '``remove`` ends an agent''s containers under another ``data-dir``, and
          ``rename`` knows the cloud controller of k3s and RKE2 by its providerID.'
        - '``remove`` no longer resets the machine that has taken over a dead host''s
          address, or the last Ready control plane when another goes down during the
          run.'
        - '``upgrade --check --diff`` works with workers, and ``--check`` neither
          asks nor waits.'
      major_changes:
        - Instances can name themselves and join at first boot, without Ansible. The
          playbook ``image`` installs the program ``nodename-boot`` and seals the
          image, and ``publish_join`` keeps a short-lived token in an SSM parameter.
          See ``docs/boot.md``, which takes the place of the example ``user-data.sh``.
          Running ``install`` on localhost still works.
        - One guard looks at the cluster, the host and EC2 again just before each
          eviction, stop, reset and deletion, and refuses what would do harm.
        - The playbook ``approve`` approves the kubelets' serving requests that EC2
          confirms.
        - The playbook ``reconfigure`` applies changes in ``nodename_kubeadm_overrides``
          to a running cluster. ``install`` names such a difference, and ``audit``
          reports it as the warning ``settings_differ``.
        - The playbook ``renew`` renews the certificates of control planes and kubelets,
          even when all have expired.
        - The stdout callback ``nodename.kube.brief`` shows tables, plans, progress,
          changes, warnings and each error once, and nothing else.
      minor_changes:
        - A call to AWS is tried six times in all, or as often as ``AWS_MAX_ATTEMPTS``
          says.
        - A cordon lasts until the last reason for it has ended. ``uncordon`` ends
          all of them.
        - A plan lists all its evictions while they fit.
        - Both audits tell of a dead control plane's etcd member.
        - Each playbook that changes something carries its name as a tag.
        - Each step reaches the API through one ``kubectl proxy`` on a private socket,
          so a credential plugin runs once for each step. Drains post their evictions
          directly, for all Nodes side by side.
        - Nodes get the annotation ``nodename.kube/account``, so that credentials
          of another AWS account never take their instances for gone.
        - Tables use the terminal's width. Where names do not fit, a domain that they
          share is given once. Scripts should read ``nodename_report``, which always
          has whole names.
        - The audits warn of what keeps AWS's controllers from finding a Node, with
          the codes ``provider_id_inexact``, ``kubelet_provider_id_wrong``, ``kubelet_node_ip_wrong``,
          ``address_not_primary``, ``node_uninitialized`` and ``cluster_tag_missing``.
        - The collection has a guide for documentation sites, and a changelog in the
          format that Galaxy's tools read.
        - The command in an audit's fix has the run's inventory, kubeconfig and context,
          so it can be pasted.
        - The metrics of ``audit`` have the time at which each certificate expires.
        - With ``nodename_join_parameter``, ``upgrade`` refreshes that parameter,
          and ``audit_cluster`` reports ``join_token_expiring`` and ``join_version_outdated``.
        - '``audit_cluster`` starts faster.'
        - '``drain`` and ``events`` read the warning that a capacity reservation takes
          an instance back.'
        - '``events`` logs each decision with its time, records Kubernetes Events,
          and keeps counters in ``nodename_metrics``. With the earlier permissions
          it goes on, and says what it leaves out.'
        - '``events`` skips outdated events, lifts its cordons when their reasons
          end, respects an operator''s uncordon, handles warm pools, and goes on through
          the next control plane when one fails.'
        - '``install`` and ``upgrade`` put the programs on a host in one step, which
          is faster. They wait for an apt that is busy, and replace no binary until
          all have arrived. With ``--diff`` they name the programs and their source.'
        - '``nodename_cloud_provider=none`` takes ``--cloud-provider=external`` off
          the kubelet.'
        - '``nodename_events_prune`` removes a worker''s Node once it is proven dead,
          and ``nodename_drain_exclude_lb`` takes a cordoned Node out of the load
          balancers.'
        - '``nodename_tasks_before_drain``, ``nodename_tasks_before_uncordon`` and
          ``nodename_tasks_after_uncordon`` name task files that run for each host
          that is taken down.'
        - '``upgrade`` names the Nodes that it leaves behind, and ``install --check``
          shows the API endpoint and the subnets. ``node_info`` returns ``runtime_version``.'
        - '``upgrade``, ``rename``, ``remove`` and ``prune`` end with a summary.'
      release_summary: Safer defaults, and output that fits a screen. Read the breaking
        changes before you upgrade.
    fragments:
      - 2.0.0.yml
      - boot.yml
      - controllers.yml
      - etcd-member.yml
      - events.yml
      - guard.yml
      - output.yml
      - programs.yml
      - upkeep.yml
    modules:
      - description: Prepare a host for being made into an image (internal).
        name: host_image
        namespace: ''
    plugins:
      callback:
        - description: Show tables, plans, progress, changes, warnings and errors,
            and nothing else.
          name: brief
          namespace: null
    release_date: '2026-12-31'
  1.1.0:
    changes:
      breaking_changes:
        - A host is refused if the Node of its name belongs to another machine, as
          when it was made from an image of a joined host. Follow the remedy in the
          message.
        - A join or rename is refused with a kubeadm of another minor version than
          the cluster's. Install the cluster's version on the host first.
        - 'A role in a play with the strategy ``free`` is refused. Set ``strategy:
          linear`` on that play.'
        - A snapshot of etcd is saved before an upgrade and before a member is removed.
          Make room in ``/var/backups/nodename``, or turn it off with ``nodename_etcd_snapshots=0``.
        - An invalid value in any setting is refused before any change. Correct the
          value that the message names.
        - An upgrade is refused if a host's kubeadm would skip a minor version, or
          its kubelet has a flag that was removed. Upgrade one minor version at a
          time, and delete the flag.
        - Node names such as ``localhost.localdomain`` and ``ip6-localhost`` are refused.
          Give the host a real hostname, or pin a name with ``kube_override_hostname``.
        - Packages or binaries that cannot be had, packages before Kubernetes 1.24,
          and packages on SUSE are refused before any change. Choose a version that
          exists, or install from binaries.
        - 'The ``aws_ec2`` examples work with amazon.aws 11.2. If you copied an earlier
          one, copy it again: with that version it makes every host a worker.'
        - The audit reports conflicts, unfinished work, leftover cordons, Nodes that
          are not Ready, differing versions and the in-tree AWS provider. Some of
          these are errors, so an audit that passed before may now fail. Run ``audit``
          once by hand and follow the fix that each finding gives.
        - With a limited ``nodename_kubeconfig``, ``drain_host`` on a control plane
          needs permissions for a Lease in ``kube-system``. Grant those that the manual
          lists for locks.
        - '``configure`` makes its batches of the hosts that need a change, so a percentage
          counts only those. Give ``nodename_serial`` as a number to fix the size
          of a batch.'
        - '``rename`` does the control planes first, and then the workers in batches.
          Set ``nodename_serial=1`` to rename one worker at a time, as before. ``nodename_rename_skip_refused``
          skips the hosts that it would refuse.'
      bugfixes:
        - A host that has lost its certificate, or whose kubelet runs under another
          unit or from a snap, keeps its name.
        - A resumed ``install``, ``upgrade`` or ``rename`` looks at the cluster again,
          and drains before any reset.
        - 'Ctrl-C stops a running drain, and ``check_mode: true`` on a play or task
          is honoured.'
        - IPv6-only instances and hosts in Local Zones get their names.
        - On ansible-core 2.21, the playbooks no longer fail when the inventory has
          several control planes.
        - The apt signing key is fetched again whenever packages are installed.
        - '``configure`` keeps comments in YAML lists, and refuses an edit that would
          change what a file means. ``--diff`` hides every proxy password.'
        - '``rename`` keeps your files in ``/var/lib/kubelet`` and ``super-admin.conf``,
          and drops topology labels with the old name.'
        - '``upgrade`` passes kubeadm''s patches again, and retries its ``CreateJob``
          health check.'
      major_changes:
        - Locks allow one run at a time on a host, and one control plane down at a
          time. ``nodename_break_lock`` takes over from a run that was killed on another
          controller.
        - '``audit_cluster`` checks a cluster with only its kubeconfig, and the inventory
          plugin ``nodename.kube.cluster`` makes hosts of the live Nodes.'
        - '``events`` drains Nodes for the AWS events in an SQS queue, and completes
          lifecycle hooks.'
        - '``remove`` takes a live or a dead node out of the cluster, and ``prune``
          deletes the Nodes of terminated instances. With ``nodename_replace_dead``,
          ``install`` replaces a dead host.'
        - 'k3s and RKE2 are layouts: ``audit`` reads the name of their next start,
          and ``configure`` pins it in a drop-in. ``rename`` and ``remove`` work for
          their agents, and the inventories of their Ansible installers are recognised.'
      minor_changes:
        - A drain names the budgets and pods in its way before it waits, if it may
          list PodDisruptionBudgets. Long runs show which host of how many they are
          on.
        - Both audits add the time, the cluster, totals and a verdict to the report,
          and can write Prometheus metrics. They group findings of one kind, and no
          table corrupts the ``json`` callback.
        - EKS Hybrid nodes keep their name.
        - The manual has a first-run page and a glossary.
        - '``--check`` ends with a plan for ``install``, ``upgrade``, ``drain``, ``rename``
          and ``remove``, and fails if a disruption budget would stop a drain. Add
          ``--diff`` to see each host''s steps, as before.'
        - '``audit`` reports certificates that have expired or are about to, and ``names``
          warns of kubespray before 2.30.'
        - '``drain`` asks the EC2 API if ``nodename_ec2_api`` is set. In events it
          reads instance ARNs, and skips resolved entities, failed launches and instances
          that have no Node.'
        - '``install`` ends with a summary. ``nodename_save_kubeconfig`` saves the
          admin kubeconfig, and ``nodename_topology_labels`` sets the labels for zone,
          region and instance type.'
        - '``install`` goes on without the hosts that do not answer.'
      release_summary: Adds the playbooks ``audit_cluster``, ``remove``, ``prune``
        and ``events``, an inventory plugin, and k3s and RKE2.
    modules:
      - description: Stop or start an agent of k3s or RKE2 (internal).
        name: host_agent
        namespace: ''
      - description: Take or release a host's lock (internal).
        name: host_lock
        namespace: ''
      - description: Read an instance's region, zone and type (internal).
        name: host_placement
        namespace: ''
      - description: Find out whether a host can get Kubernetes' programs (internal).
        name: host_programs
        namespace: ''
    plugins:
      inventory:
        - description: An inventory of a cluster's live Nodes.
          name: cluster
          namespace: null
    release_date: '2026-12-29'
  1.0.0:
    changes:
      release_summary: The first release, with the playbooks ``names``, ``configure``,
        ``install``, ``upgrade``, ``drain``, ``uncordon``, ``audit`` and ``rename``,
        and their roles.
    modules:
      - description: Use the Kubernetes API from a node (internal).
        name: cluster_api
        namespace: ''
      - description: Read an EC2 instance's names from its metadata service.
        name: ec2_hostname_facts
        namespace: ''
      - description: Ask the EC2 API for the names of many instances.
        name: ec2_hostname_info
        namespace: ''
      - description: Write planned files on a host (internal).
        name: host_files
        namespace: ''
      - description: Run kubeadm on a host (internal).
        name: host_kubeadm
        namespace: ''
      - description: Read all that holds a node name on a host (internal).
        name: host_snapshot
        namespace: ''
      - description: Read the node name and cluster DNS that each component on a host
          holds.
        name: node_identity_facts
        namespace: ''
      - description: Find the Kubernetes Node that each identifier means.
        name: node_info
        namespace: ''
      - description: Run one step of the collection's roles (internal).
        name: step
        namespace: ''
    plugins:
      filter:
        - description: Turn cluster DNS servers into the list that the kubelet needs.
          name: cluster_dns
          namespace: null
        - description: List the EC2 instances that an AWS event is about.
          name: event_instance_ids
          namespace: null
        - description: Find the one Kubernetes Node that an identifier means.
          name: match_node
          namespace: null
        - description: Turn a hostname into a valid Kubernetes node name.
          name: node_name
          namespace: null
        - description: Read the instance id and zone in a Node's providerID.
          name: parse_provider_id
          namespace: null
        - description: Take apart a hostname that lists several domains.
          name: split_hostname
          namespace: null
    release_date: '2026-12-26'
