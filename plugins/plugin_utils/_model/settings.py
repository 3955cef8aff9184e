"""Every variable that the roles read, with its parser, default and meaning. `make generate` copies it to the docs."""

from __future__ import annotations

from typing import Any, Mapping

from ...module_utils._core.dns import cluster_dns
from ...module_utils._core.errors import NodenameError, shown
from . import values as parse
from .setting_types import STAND_INS, Help, Setting, Topic, hide_secrets

STRATEGIES = ("private_dns", "local_hostname", "short", "instance_id", "inventory")
SEVERITIES = ("info", "warning", "error")


def _dns(value: object) -> list[str]:
    try:
        return cluster_dns(value)
    except NodenameError as error:
        raise NodenameError(f"which cannot be used. {error}") from None


_NO_WORDS: list[str] = []
_NO_OVERRIDES: dict[str, Any] = {}
TOKEN = parse.matching(r"[a-z0-9]{6}\.[a-z0-9]{16}", "6 and 16 lower-case letters or digits with a dot between")
_KEY = parse.matching(r"[0-9a-f]{64}", "64 hex digits", lower=True)


class Settings:
    """`values` holds the variables that are set, and `errors` why others could not be evaluated."""

    named_strategy = Setting(
        "nodename_strategy",
        parse.choice(*STRATEGIES),
        "",
        Help(
            Topic.NAMES,
            "resolve",
            "How a host is named that has no pin and has not joined: `private_dns`, `local_hostname`, `short`, "
            "`instance_id` or `inventory`.",
            "`private_dns`, or `inventory` off EC2",
        ),
    )
    domain = Setting(
        "nodename_domain",
        parse.text,
        "",
        Help(
            Topic.NAMES,
            "resolve",
            "Which of the hostname's DHCP domains the strategy `local_hostname` uses.",
            "The first",
        ),
    )
    ec2 = Setting(
        "nodename_ec2",
        parse.boolean,
        True,
        Help(Topic.NAMES, "resolve", "Set it to false for a host that is not on EC2. No metadata is then read."),
    )
    imds_endpoint = Setting(
        "nodename_imds_endpoint",
        parse.text,
        "",
        Help(
            Topic.NAMES,
            "resolve",
            "The URL of the metadata service.",
            "`AWS_EC2_METADATA_SERVICE_ENDPOINT`, else AWS's address",
        ),
    )
    ec2_api = Setting(
        "nodename_ec2_api",
        parse.boolean,
        False,
        Help(
            Topic.NAMES,
            "resolve",
            "Whether the controller asks the EC2 API for names. `drain` then also asks it about an instance that no "
            "Node has the providerID of.",
        ),
    )
    aws_region = Setting(
        "nodename_aws_region",
        lambda value: parse.text(value).lower(),
        "",
        Help(
            Topic.NAMES,
            "resolve",
            "The region for the EC2 API. A host's metadata, or `placement` in the inventory, comes before this.",
            "`AWS_REGION`, `AWS_DEFAULT_REGION`, the profile's",
        ),
    )
    aws_profile = Setting(
        "nodename_aws_profile",
        parse.text,
        "",
        Help(Topic.NAMES, "resolve", "The AWS profile for the EC2 API.", "boto3's credential chain"),
    )
    ec2_endpoint_url = Setting(
        "nodename_ec2_endpoint_url",
        parse.url,
        "",
        Help(Topic.NAMES, "resolve", "The URL of the EC2 API.", "The region's"),
    )
    eks_identity = Setting(
        "nodename_eks_identity",
        parse.choice("private_dns", "instance_id"),
        "",
        Help(
            Topic.NAMES,
            "resolve",
            "An EKS node's IAM identity may register only one name. This says which: `private_dns` or `instance_id`.",
            "`instance_id` if the kubelet already goes by it, else `private_dns`",
        ),
    )

    root = Setting(
        "nodename_root",
        parse.root,
        "/",
        Help(
            Topic.FILES,
            "resolve",
            "A folder under which every path of the host is taken. With any folder but `/`, nothing runs as root and "
            "nothing is restarted.",
        ),
    )
    layout = Setting(
        "nodename_layout",
        parse.keyword,
        "auto",
        Help(
            Topic.FILES,
            "resolve",
            "Where the kubelet reads its settings: `auto`, `kubeadm`, `kubespray`, `eks`, `k3s` or `rke2`.",
        ),
    )
    cluster_dns = Setting(
        "nodename_cluster_dns",
        _dns,
        _NO_WORDS,
        Help(
            Topic.FILES,
            "kubelet",
            "The DNS servers for pods, as a list or with commas between.",
            "The cluster's value stays",
        ),
    )
    named_cloud_provider = Setting(
        "nodename_cloud_provider",
        parse.choice("external", "none"),
        "",
        Help(
            Topic.FILES,
            "kubelet",
            "With `external` the kubelet gets `--cloud-provider=external`, and with `none` it loses that flag.",
            "The flag stays as it is",
        ),
    )
    kube_proxy = Setting(
        "nodename_kube_proxy",
        parse.choice("daemonset", "host", "none"),
        "daemonset",
        Help(
            Topic.FILES,
            "kube_proxy",
            "How kube-proxy runs: `daemonset`, `host` (a service or static pod with its own configuration file) or "
            "`none`.",
        ),
    )
    kube_proxy_config = Setting(
        "nodename_kube_proxy_config",
        parse.path,
        "",
        Help(
            Topic.FILES,
            "kube_proxy",
            "The configuration file of a kube-proxy that runs on the host.",
            "The one in use, else `/var/lib/kube-proxy/config.conf`",
        ),
    )
    restart_timeout = Setting(
        "nodename_restart_timeout",
        parse.seconds,
        60,
        Help(
            Topic.FILES,
            "kubelet",
            "How long a restarted kubelet may take to be healthy before its old files are restored.",
        ),
    )

    break_lock = Setting(
        "nodename_break_lock",
        parse.words,
        _NO_WORDS,
        Help(
            Topic.BATCHES,
            "resolve",
            "The id of a run that was killed on another controller. This run takes over its locks.",
        ),
    )
    check_nodes = Setting(
        "nodename_check_nodes",
        parse.boolean,
        True,
        Help(Topic.API, "resolve", "Whether the names are checked against the live Nodes."),
    )
    kubeconfig = Setting(
        "nodename_kubeconfig",
        parse.text,
        "",
        Help(Topic.API, "resolve", "A kubeconfig on the controller.", "A control plane's admin kubeconfig"),
    )
    kube_context = Setting(
        "nodename_kube_context",
        parse.text,
        "",
        Help(Topic.API, "resolve", "The context to use on the controller.", "The current one"),
    )
    kubectl = Setting(
        "nodename_kubectl", parse.text, "kubectl", Help(Topic.API, "resolve", "The kubectl program on the controller.")
    )
    api_timeout = Setting(
        "nodename_api_timeout",
        parse.seconds,
        180,
        Help(Topic.API, "resolve", "How long to keep trying an API that does not answer."),
    )
    ready_timeout = Setting(
        "nodename_ready_timeout",
        parse.seconds,
        300,
        Help(Topic.API, "drain.uncordon_host install", "How long a Node may take to register or to become Ready."),
    )

    version = Setting(
        "kube_version",
        parse.version,
        "",
        Help(
            Topic.INSTALL,
            "kubeadm",
            "The version of Kubernetes, with all three parts and with or without `v`. `upgrade` requires it.",
            "For `install` the cluster's, else the host's kubeadm's",
        ),
    )
    source = Setting(
        "nodename_kube_source",
        parse.choice("preinstalled", "package", "binary"),
        "",
        Help(
            Topic.INSTALL,
            "install",
            "Where the programs come from: `preinstalled`, `package` or `binary`.",
            "`preinstalled` if the host has that version, else `package`",
        ),
    )
    binary_url = Setting(
        "nodename_binary_url",
        parse.url,
        "https://dl.k8s.io",
        Help(Topic.INSTALL, "install", "The download site, which has `release/VERSION/bin/linux/ARCH/` below it."),
    )
    package_url = Setting(
        "nodename_package_url",
        parse.url,
        "https://pkgs.k8s.io/core:/stable:",
        Help(Topic.INSTALL, "install", "The package repository. `/v1.MINOR` is added to it."),
    )
    bin_dir = Setting(
        "bin_dir",
        parse.program_folder,
        "",
        Help(
            Topic.INSTALL,
            "kubeadm",
            "The folder of the Kubernetes programs on the host.",
            "The kubelet's, else `/usr/local/bin`",
        ),
    )
    api_endpoint = Setting(
        "nodename_api_endpoint",
        parse.endpoint,
        "",
        Help(
            Topic.INSTALL,
            "kubeadm",
            "The `HOST[:PORT]` at which nodes reach the API.",
            "The cluster's, or for a new one the first control plane's address",
        ),
    )
    join_token = Setting(
        "nodename_join_token",
        TOKEN,
        "",
        Help(
            Topic.INSTALL,
            "",
            "A bootstrap token, with which a host joins although no control plane is in the inventory.",
            "A new one for each join",
        ),
    )
    ca_cert_hashes = Setting(
        "nodename_ca_cert_hash",
        parse.hashes,
        _NO_WORDS,
        Help(Topic.INSTALL, "kubeadm", "The hashes of the cluster's CA, which a join token needs."),
    )
    certificate_key = Setting(
        "nodename_certificate_key",
        _KEY,
        "",
        Help(
            Topic.INSTALL,
            "",
            "The key of the uploaded certificates, which a control plane needs to join with a token.",
            "A new one for each join",
        ),
    )
    overrides = Setting(
        "nodename_kubeadm_overrides",
        parse.mapping,
        _NO_OVERRIDES,
        Help(
            Topic.INSTALL,
            "",
            "A mapping from a kind of kubeadm document to the settings that are merged into it. It may not set a name "
            "or a providerID.",
        ),
    )
    manifests = Setting(
        "nodename_manifests",
        parse.texts,
        _NO_WORDS,
        Help(Topic.INSTALL, "install", "Files on the controller, or URLs, that are applied after the joins."),
    )
    save_kubeconfig = Setting(
        "nodename_save_kubeconfig",
        parse.text,
        "",
        Help(
            Topic.INSTALL,
            "install renew",
            "A path on the controller where `install` and `renew` save the cluster's admin kubeconfig, with mode 0600.",
        ),
    )
    topology_labels = Setting(
        "nodename_topology_labels",
        parse.boolean,
        False,
        Help(
            Topic.INSTALL,
            "install",
            "Whether `install` labels each Node with its zone, region and instance type, unless a cloud controller "
            "will.",
        ),
    )
    seal = Setting(
        "nodename_seal",
        parse.boolean,
        False,
        Help(Topic.BOOT, "image", "Whether `image` also wipes whatever would make two instances one."),
    )
    join_parameter = Setting(
        "nodename_join_parameter",
        parse.matching(r"[\w.-]+|(/[\w.-]+)+", "the name of an SSM parameter, such as /kube/prod/join"),
        "",
        Help(
            Topic.BOOT,
            "image publish_join",
            "The name of the SSM parameter that `publish_join` writes and `nodename-boot join` reads. With it, "
            "`upgrade` refreshes the parameter and `audit_cluster` checks it.",
        ),
    )
    join_ttl = Setting(
        "nodename_join_ttl",
        parse.seconds,
        3 * 3600,
        Help(Topic.BOOT, "publish_join", "How long a published token lasts."),
    )
    join_kms_key = Setting(
        "nodename_join_kms_key",
        parse.matching(r"[\w:/-]+", "a KMS key's id, alias or ARN"),
        "",
        Help(
            Topic.BOOT,
            "publish_join",
            "The KMS key that encrypts the parameter.",
            "The key that it has, else the account's default",
        ),
    )
    ssm_endpoint_url = Setting(
        "nodename_ssm_endpoint_url",
        parse.url,
        "",
        Help(Topic.BOOT, "image publish_join", "The URL of the SSM API.", "The region's"),
    )
    accept_bound = Setting(
        "nodename_rename_accept_bound",
        parse.boolean,
        False,
        Help(Topic.RENAME, "rename", "Whether to rename although volumes or workloads are bound to the old name."),
    )

    batch = Setting(
        "nodename_serial",
        parse.batch_sizes,
        _NO_WORDS,
        Help(
            Topic.BATCHES,
            "upgrade",
            "How many hosts at a time have their kubelet restarted, and how many workers "
            "at a time are upgraded or renamed.",
            "`serial`",
        ),
    )
    join_batch = Setting(
        "nodename_join_batch",
        parse.batch_sizes,
        _NO_WORDS,
        Help(Topic.BATCHES, "install", "How many workers join at a time.", "`25`"),
    )
    upgrade_args = Setting(
        "nodename_upgrade_args",
        parse.arguments,
        _NO_WORDS,
        Help(
            Topic.UPGRADE,
            "upgrade",
            "Further arguments for both `kubeadm upgrade apply` and `kubeadm upgrade node`, as a list or with spaces "
            "between.",
        ),
    )
    confirm_before = Setting(
        "upgrade_node_confirm",
        parse.boolean,
        False,
        Help(Topic.UPGRADE, "upgrade", "Whether to ask before each batch is upgraded."),
    )
    pause_before = Setting(
        "upgrade_node_pause_seconds",
        parse.seconds,
        0,
        Help(Topic.UPGRADE, "upgrade", "How long to wait before each batch is upgraded."),
    )
    confirm_after = Setting(
        "upgrade_node_post_upgrade_confirm",
        parse.boolean,
        False,
        Help(Topic.UPGRADE, "upgrade", "Whether to ask before each batch is uncordoned."),
    )
    pause_after = Setting(
        "upgrade_node_post_upgrade_pause_seconds",
        parse.seconds,
        0,
        Help(Topic.UPGRADE, "upgrade", "How long to wait before each batch is uncordoned."),
    )

    report = Setting(
        "nodename_report",
        parse.text,
        "",
        Help(
            Topic.OUTPUT,
            "audit resolve",
            "A path on the controller where `names` and both audits write their result as JSON.",
        ),
    )
    write_host_vars = Setting(
        "nodename_write_host_vars",
        parse.boolean,
        False,
        Help(Topic.OUTPUT, "resolve", "Whether the playbook `names` writes its results into `host_vars`."),
    )
    host_vars_dir = Setting(
        "nodename_host_vars_dir",
        parse.text,
        "",
        Help(
            Topic.OUTPUT,
            "resolve",
            "The folder that those results are written into.",
            "`host_vars` beside the inventory",
        ),
    )
    fail_on = Setting(
        "nodename_audit_fail_on",
        parse.choice(*SEVERITIES, "never"),
        "error",
        Help(Topic.OUTPUT, "audit", "The lowest severity that fails the audit: `error`, `warning`, `info` or `never`."),
    )
    ignore = Setting(
        "nodename_audit_ignore",
        parse.words,
        _NO_WORDS,
        Help(Topic.OUTPUT, "audit", "Codes to leave out of the audit, and out of the checks before an upgrade."),
    )
    metrics = Setting(
        "nodename_metrics",
        parse.text,
        "",
        Help(
            Topic.OUTPUT,
            "audit events",
            "A path on the controller where either audit, or `events`, writes metrics for Prometheus.",
        ),
    )
    certificate_days = Setting(
        "nodename_certificate_days",
        parse.integer,
        30,
        Help(
            Topic.RENEW,
            "audit renew",
            "How many days before a certificate expires `audit` warns of it, and `renew` renews it.",
        ),
    )
    renew_all = Setting(
        "nodename_renew_all",
        parse.boolean,
        False,
        Help(
            Topic.RENEW,
            "renew",
            "Whether `renew` renews all the control planes' certificates, however long they still last.",
        ),
    )
    node_proxy = Setting(
        "nodename_node_proxy",
        parse.boolean,
        False,
        Help(
            Topic.OUTPUT,
            "audit",
            "Whether `audit_cluster` asks each kubelet for its configuration, which needs `get` on `nodes/proxy`.",
        ),
    )

    drain_taint = Setting(
        "nodename_drain_taint",
        parse.taint,
        "",
        Help(
            Topic.DRAIN,
            "drain",
            "A taint, as `KEY[=VALUE][:EFFECT]`, that is set with the cordon and lifted with it. `install`, `rename`"
            " and `remove` set none.",
        ),
    )
    drain_exclude_lb = Setting(
        "nodename_drain_exclude_lb",
        parse.boolean,
        False,
        Help(
            Topic.DRAIN,
            "drain",
            "Whether a cordon also sets the label `node.kubernetes.io/exclude-from-external-load-balancers`, which is "
            "lifted with it.",
        ),
    )
    tasks_before_drain = Setting(
        "nodename_tasks_before_drain",
        parse.text,
        "",
        Help(
            Topic.DRAIN,
            "rolling drain.drain_host drain.uncordon_host",
            "A [task file](hooks.md) that runs for each host just before its Node is drained.",
        ),
    )
    tasks_before_uncordon = Setting(
        "nodename_tasks_before_uncordon",
        parse.text,
        "",
        Help(
            Topic.DRAIN,
            "rolling drain.drain_host drain.uncordon_host",
            "A [task file](hooks.md) that runs for each host when its Node is Ready again.",
        ),
    )
    tasks_after_uncordon = Setting(
        "nodename_tasks_after_uncordon",
        parse.text,
        "",
        Help(
            Topic.DRAIN,
            "rolling drain.drain_host drain.uncordon_host",
            "A [task file](hooks.md) that runs for each host after its Node is uncordoned.",
        ),
    )
    drain_nodes = Setting(
        "drain_nodes",
        parse.boolean,
        True,
        Help(Topic.DRAIN, "drain", "Set it to false to cordon without evicting any pod."),
    )
    drain_grace_period = Setting(
        "drain_grace_period",
        parse.integer,
        -1,
        Help(Topic.DRAIN, "drain", "How many seconds each pod gets to stop. With -1, the pod's own setting applies."),
    )
    drain_timeout = Setting(
        "drain_timeout", parse.seconds, 360, Help(Topic.DRAIN, "drain", "How long each attempt may take.")
    )
    drain_retries = Setting(
        "drain_retries", parse.integer, 3, Help(Topic.DRAIN, "drain", "How many attempts follow the first.")
    )
    drain_delay = Setting(
        "drain_retry_delay_seconds", parse.seconds, 10, Help(Topic.DRAIN, "drain", "How long to wait between attempts.")
    )
    drain_selector = Setting(
        "drain_pod_selector",
        parse.selector,
        "",
        Help(Topic.DRAIN, "drain", "Only the pods with these labels are evicted."),
    )
    fallback = Setting(
        "drain_fallback_enabled",
        parse.boolean,
        False,
        Help(
            Topic.DRAIN,
            "drain",
            "Whether the pods that are left after the last attempt are deleted in spite of their disruption budgets.",
        ),
    )
    fallback_grace_period = Setting(
        "drain_fallback_grace_period",
        parse.integer,
        -1,
        Help(Topic.DRAIN, "drain", "The same as `drain_grace_period`, for the fallback."),
    )
    fallback_timeout = Setting(
        "drain_fallback_timeout",
        parse.seconds,
        360,
        Help(Topic.DRAIN, "drain", "The same as `drain_timeout`, for the fallback."),
    )
    fallback_retries = Setting(
        "drain_fallback_retries",
        parse.integer,
        0,
        Help(Topic.DRAIN, "drain", "The same as `drain_retries`, for the fallback."),
    )
    fallback_delay = Setting(
        "drain_fallback_retry_delay_seconds",
        parse.seconds,
        10,
        Help(Topic.DRAIN, "drain", "The same as `drain_retry_delay_seconds`, for the fallback."),
    )
    always_cordon = Setting(
        "upgrade_node_always_cordon",
        parse.boolean,
        False,
        Help(Topic.MAINTENANCE, "drain.drain_host", "Whether a Node that is not Ready is drained too."),
    )
    uncordon_after_failure = Setting(
        "upgrade_node_uncordon_after_drain_failure",
        parse.boolean,
        True,
        Help(Topic.MAINTENANCE, "drain.drain_host", "Whether a Node is uncordoned after its drain has failed."),
    )
    fail_if_drain_fails = Setting(
        "upgrade_node_fail_if_drain_fails",
        parse.boolean,
        True,
        Help(Topic.MAINTENANCE, "drain.drain_host", "Set it to false to go on although pods are still there."),
    )

    skip_refused = Setting(
        "nodename_rename_skip_refused",
        parse.boolean,
        False,
        Help(
            Topic.RENAME,
            "rename",
            "Whether a host that cannot be renamed is listed and skipped. Otherwise it stops the run.",
        ),
    )

    assume_gone = Setting(
        "nodename_assume_gone",
        parse.boolean,
        False,
        Help(
            Topic.REMOVE, "remove", "Set it to true to vouch that the unreachable targets of `remove` are off for good."
        ),
    )
    volume_timeout = Setting(
        "nodename_volume_timeout",
        parse.seconds,
        300,
        Help(Topic.REMOVE, "remove", "How long to wait for a Node's volumes to be detached."),
    )
    replace_dead = Setting(
        "nodename_replace_dead",
        parse.boolean,
        False,
        Help(
            Topic.REMOVE,
            "install",
            "Whether `install` first removes the dead Nodes and etcd members that are in a new host's way.",
        ),
    )
    prune_after = Setting(
        "nodename_prune_after",
        parse.seconds,
        600,
        Help(Topic.REMOVE, "prune", "How long a Node must have been not Ready before `prune` deletes it."),
    )
    prune_max = Setting(
        "nodename_prune_max",
        parse.number_or_percentage,
        "20%",
        Help(
            Topic.REMOVE,
            "prune",
            "The most Nodes that `prune` may delete, as a number or as a percentage of all Nodes, which allows at "
            "least one. With more dead Nodes it fails and deletes none.",
        ),
    )

    queue_url = Setting("nodename_queue_url", parse.url, "", Help(Topic.EVENTS, "events", "The URL of the SQS queue."))
    queue_time = Setting(
        "nodename_queue_time",
        parse.seconds,
        0,
        Help(Topic.EVENTS, "events", "How long to keep polling. With 0, the run ends when the queue is empty."),
    )
    advice_max = Setting(
        "nodename_advice_max",
        parse.number_or_percentage,
        "20%",
        Help(
            Topic.EVENTS,
            "events",
            "The most Nodes that rebalance recommendations and scheduled changes may keep cordoned at once, as a "
            "number or as a percentage of all Nodes, which allows at least one.",
        ),
    )
    on_rebalance = Setting(
        "nodename_on_rebalance",
        parse.choice("drain", "cordon", "ignore"),
        "drain",
        Help(Topic.EVENTS, "events", "What a rebalance recommendation leads to: `drain`, `cordon` or `ignore`."),
    )
    advice_lapse = Setting(
        "nodename_advice_lapse",
        parse.seconds,
        3600,
        Help(
            Topic.EVENTS, "events", "How long the cordon for a rebalance recommendation lasts if the instance lives on."
        ),
    )
    maintenance_lead = Setting(
        "nodename_maintenance_lead",
        parse.seconds,
        6 * 3600,
        Help(Topic.EVENTS, "events", "How long before a scheduled change its Node is drained."),
    )
    events_prune = Setting(
        "nodename_events_prune",
        parse.boolean,
        False,
        Help(Topic.EVENTS, "events", "Whether `events` also deletes a worker's Node once its instance is proven dead."),
    )

    snapshots = Setting(
        "nodename_etcd_snapshots",
        parse.count,
        5,
        Help(Topic.ETCD, "resolve", "How many etcd snapshots are kept on each control plane. With 0, none is taken."),
    )
    snapshot_dir = Setting(
        "nodename_etcd_snapshot_dir",
        parse.path,
        "/var/backups/nodename",
        Help(Topic.ETCD, "resolve", "The folder on the control plane that holds them."),
    )

    def __init__(self, values: Mapping[str, object], errors: Mapping[str, str] | None = None) -> None:
        self.values: dict[str, Any] = dict(values)
        self.errors = dict(errors or {})

    @property
    def strategy(self) -> str:
        strategy = self.named_strategy or ("private_dns" if self.ec2 else "inventory")
        if not self.ec2 and strategy != "inventory":
            raise NodenameError(
                f"nodename_strategy is {shown(strategy)}, which needs EC2 metadata, but nodename_ec2 is false. "
                "Set the strategy to inventory for this host, or pin kube_node_name."
            )
        return strategy

    @property
    def cloud_provider(self) -> str:
        """The one to give the kubelet, if any."""
        return "" if self.named_cloud_provider == "none" else self.named_cloud_provider

    @property
    def sandbox(self) -> bool:
        return self.root != "/"

    def problems(self, drains: bool = False, runs_kubeadm: bool = False) -> list[str]:
        """What is wrong with any setting, to be told before the first change.

        kubespray's variables count only for a run that uses them. A value that cannot be evaluated yet, such as a token
        that a later play makes, counts only for a run that `runs_kubeadm`.
        """
        problems = []
        for variable, setting in Setting.ALL.items():
            borrowed = runs_kubeadm or (drains and variable.startswith(("drain_", "upgrade_node_")))
            if (variable.startswith("nodename_") or borrowed) and (runs_kubeadm or variable not in self.errors):
                try:
                    setting.__get__(self)
                except NodenameError as error:
                    problems.append(str(error))
        return problems

    def without_secrets(self) -> dict[str, object]:
        """Arguments for a copy that plans the same files, but for their secrets, and has the same errors."""
        values, errors = dict(self.values), dict(self.errors)
        for variable in STAND_INS.keys() & values.keys():
            try:
                values[variable] = Setting.ALL[variable].__get__(self) and STAND_INS[variable]
            except NodenameError as error:
                errors[variable] = str(error)
                del values[variable]
        for variable in {"nodename_kubeadm_overrides", "nodename_binary_url", "nodename_package_url"} & values.keys():
            values[variable] = hide_secrets(values[variable])
        return {"values": values, "errors": errors}


# Variables that Ansible or a workflow reads in a way of its own.
OTHER_VARIABLES = {
    "nodename_hosts": Help(
        Topic.BATCHES, "", "The hosts to work on, as a host pattern. `rename` requires it.", "The node groups"
    ),
    "serial": Help(Topic.BATCHES, "", "The same as `nodename_serial`, under kubespray's name.", "`20%`"),
    "kube_node_name": Help(Topic.NAMES, "resolve", "Pins the host's name."),
    "kube_override_hostname": Help(
        Topic.NAMES,
        "resolve",
        "Pins the name too, when the inventory sets it. The default that kubespray's roles give it is not a pin.",
    ),
    "nodename_targets": Help(
        Topic.DRAIN, "drain drain.uncordon", "The Nodes, by any identifier, as a list or with commas between."
    ),
    "nodename_event": Help(
        Topic.DRAIN, "", "An AWS event, as a mapping, as JSON text or as the path of a file on the controller."
    ),
}
