---
ancestor: null
releases:
  2.0.0:
    changes:
      bugfixes:
        - Three internal modules and an internal filter that came with 1.1.0 no longer
          claim to be from 1.0.0.
      minor_changes:
        - The collection has a guide for documentation sites, and a changelog in the
          format that Galaxy's tools read.
      release_summary: Safer defaults, and output that fits a screen. Read the breaking
        changes before you upgrade.
    fragments:
      - 2.0.0.yml
    release_date: '2026-12-29'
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
      filter:
        - description: Say why Kubernetes' packages were not installed (internal).
          name: explain_package_failure
          namespace: null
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
