"""Every variable that the roles read, with its parser and default."""

from __future__ import annotations

import json
from typing import Any, Callable, ClassVar, Generic, Mapping, TypeVar

from ...module_utils._core.dns import cluster_dns
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.secrets import hidden
from . import values as parse

T = TypeVar("T")
STRATEGIES = ("private_dns", "local_hostname", "short", "instance_id", "inventory")
SEVERITIES = ("info", "warning", "error")
# Well-formed stand-ins, for the copy of the settings that is kept in a registered variable.
_STAND_INS = {"nodename_join_token": f"{'0' * 6}.{'0' * 16}", "nodename_certificate_key": "0" * 64}


class Setting(Generic[T]):
    ALL: ClassVar[dict[str, Setting[Any]]] = {}

    def __init__(self, variable: str, parser: Callable[[Any], T], default: T) -> None:
        self.variable, self.parser, self.default = variable, parser, default
        self.ALL[variable] = self

    def __get__(self, settings: Settings, owner: object = None) -> T:
        if self.variable in settings.errors:
            raise NodenameError(settings.errors[self.variable])
        value = settings.values.get(self.variable)
        if value is None or (isinstance(value, str) and not value.strip()):
            # An empty root is most likely a sandbox path that failed to expand.
            if self.variable == "nodename_root" and self.variable in settings.values:
                raise NodenameError("nodename_root is empty. Set it to a folder, or to / for the host itself.")
            return self.default
        try:
            return self.parser(value)
        except NodenameError as error:
            quoted = "set" if self.variable in _STAND_INS else hidden(shown(value))
            raise NodenameError(f"{self.variable} is {quoted}, {str(error).rstrip('.')}.") from None


def _dns(value: object) -> list[str]:
    try:
        return cluster_dns(value)
    except NodenameError as error:
        raise NodenameError(f"which cannot be used. {error}") from None


_NO_WORDS: list[str] = []
_NO_OVERRIDES: dict[str, Any] = {}
_TOKEN = parse.matching(r"[a-z0-9]{6}\.[a-z0-9]{16}", "6 and 16 lower-case letters or digits with a dot between")
_KEY = parse.matching(r"[0-9a-f]{64}", "64 hex digits", lower=True)


class Settings:
    """`values` holds the variables that are set, and `errors` why others could not be evaluated."""

    named_strategy = Setting("nodename_strategy", parse.choice(*STRATEGIES), "")
    domain = Setting("nodename_domain", parse.text, "")
    ec2 = Setting("nodename_ec2", parse.boolean, True)
    imds_endpoint = Setting("nodename_imds_endpoint", parse.text, "")
    ec2_api = Setting("nodename_ec2_api", parse.boolean, False)
    aws_region = Setting("nodename_aws_region", lambda value: parse.text(value).lower(), "")
    aws_profile = Setting("nodename_aws_profile", parse.text, "")
    ec2_endpoint_url = Setting("nodename_ec2_endpoint_url", parse.url, "")
    eks_identity = Setting("nodename_eks_identity", parse.choice("private_dns", "instance_id"), "")

    root = Setting("nodename_root", parse.root, "/")
    layout = Setting("nodename_layout", parse.choice("auto", "kubeadm", "kubespray", "eks"), "auto")
    cluster_dns = Setting("nodename_cluster_dns", _dns, _NO_WORDS)
    cloud_provider = Setting("nodename_cloud_provider", parse.choice("external"), "")
    kube_proxy = Setting("nodename_kube_proxy", parse.choice("daemonset", "host", "none"), "daemonset")
    kube_proxy_config = Setting("nodename_kube_proxy_config", parse.path, "")
    restart_timeout = Setting("nodename_restart_timeout", parse.seconds, 60)

    break_lock = Setting("nodename_break_lock", parse.words, _NO_WORDS)
    check_nodes = Setting("nodename_check_nodes", parse.boolean, True)
    kubeconfig = Setting("nodename_kubeconfig", parse.text, "")
    kube_context = Setting("nodename_kube_context", parse.text, "")
    kubectl = Setting("nodename_kubectl", parse.text, "kubectl")
    api_timeout = Setting("nodename_api_timeout", parse.seconds, 180)
    ready_timeout = Setting("nodename_ready_timeout", parse.seconds, 300)

    version = Setting("kube_version", parse.version, "")
    source = Setting("nodename_kube_source", parse.choice("preinstalled", "package", "binary"), "")
    binary_url = Setting("nodename_binary_url", parse.url, "https://dl.k8s.io")
    package_url = Setting("nodename_package_url", parse.url, "https://pkgs.k8s.io/core:/stable:")
    bin_dir = Setting("bin_dir", parse.program_folder, "")
    api_endpoint = Setting("nodename_api_endpoint", parse.endpoint, "")
    join_token = Setting("nodename_join_token", _TOKEN, "")
    ca_cert_hashes = Setting("nodename_ca_cert_hash", parse.hashes, _NO_WORDS)
    certificate_key = Setting("nodename_certificate_key", _KEY, "")
    overrides = Setting("nodename_kubeadm_overrides", parse.mapping, _NO_OVERRIDES)
    manifests = Setting("nodename_manifests", parse.texts, _NO_WORDS)
    accept_bound = Setting("nodename_rename_accept_bound", parse.boolean, False)

    batch = Setting("nodename_serial", parse.batch_sizes, _NO_WORDS)
    join_batch = Setting("nodename_join_batch", parse.batch_sizes, _NO_WORDS)
    upgrade_args = Setting("nodename_upgrade_args", parse.arguments, _NO_WORDS)
    confirm_before = Setting("upgrade_node_confirm", parse.boolean, False)
    pause_before = Setting("upgrade_node_pause_seconds", parse.seconds, 0)
    confirm_after = Setting("upgrade_node_post_upgrade_confirm", parse.boolean, False)
    pause_after = Setting("upgrade_node_post_upgrade_pause_seconds", parse.seconds, 0)

    report = Setting("nodename_report", parse.text, "")
    write_host_vars = Setting("nodename_write_host_vars", parse.boolean, False)
    host_vars_dir = Setting("nodename_host_vars_dir", parse.text, "")
    fail_on = Setting("nodename_audit_fail_on", parse.choice(*SEVERITIES, "never"), "error")
    ignore = Setting("nodename_audit_ignore", parse.words, _NO_WORDS)

    drain_taint = Setting("nodename_drain_taint", parse.taint, "")
    drain_nodes = Setting("drain_nodes", parse.boolean, True)
    drain_grace_period = Setting("drain_grace_period", parse.integer, -1)
    drain_timeout = Setting("drain_timeout", parse.seconds, 360)
    drain_retries = Setting("drain_retries", parse.integer, 3)
    drain_delay = Setting("drain_retry_delay_seconds", parse.seconds, 10)
    drain_selector = Setting("drain_pod_selector", parse.selector, "")
    fallback = Setting("drain_fallback_enabled", parse.boolean, False)
    fallback_grace_period = Setting("drain_fallback_grace_period", parse.integer, -1)
    fallback_timeout = Setting("drain_fallback_timeout", parse.seconds, 360)
    fallback_retries = Setting("drain_fallback_retries", parse.integer, 0)
    fallback_delay = Setting("drain_fallback_retry_delay_seconds", parse.seconds, 10)
    always_cordon = Setting("upgrade_node_always_cordon", parse.boolean, False)
    uncordon_after_failure = Setting("upgrade_node_uncordon_after_drain_failure", parse.boolean, True)
    fail_if_drain_fails = Setting("upgrade_node_fail_if_drain_fails", parse.boolean, True)

    def __init__(self, values: Mapping[str, Any], errors: Mapping[str, str] | None = None) -> None:
        self.values, self.errors = dict(values), dict(errors or {})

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
    def sandbox(self) -> bool:
        return self.root != "/"

    def check(self, drains: bool = False, operates: bool = False) -> None:
        """Read every setting before the first change.

        kubespray's variables count only for a run that uses them. A value that cannot be evaluated yet, such as a token
        that a later play makes, counts only for a run that `operates` kubeadm.
        """
        problems = []
        for variable, setting in Setting.ALL.items():
            borrowed = operates or (drains and variable.startswith(("drain_", "upgrade_node_")))
            if (variable.startswith("nodename_") or borrowed) and (operates or variable not in self.errors):
                try:
                    setting.__get__(self)
                except NodenameError as error:
                    problems.append(str(error))
        if problems:
            raise NodenameError(" ".join(problems))

    def without_secrets(self) -> dict[str, Any]:
        """Arguments for a copy that plans the same files, but for their secrets, and has the same errors."""
        values, errors = dict(self.values), dict(self.errors)
        for variable in _STAND_INS.keys() & values.keys():
            try:
                values[variable] = Setting.ALL[variable].__get__(self) and _STAND_INS[variable]
            except NodenameError as error:
                errors[variable] = str(error)
                del values[variable]
        for variable in {"nodename_kubeadm_overrides", "nodename_binary_url", "nodename_package_url"} & values.keys():
            values[variable] = _hide(values[variable])
        return {"values": values, "errors": errors}


def _hide(value: Any) -> Any:
    if isinstance(value, str):
        return hidden(value)
    if isinstance(value, list):
        return [_hide(item) for item in value]
    if isinstance(value, dict):
        # A secret is known by the key above it, or by the name beside it.
        secret = {key for key, item in value.items() if _is_secret(value.get("name") if key == "value" else key, item)}
        return {key: "__hidden__" if key in secret else _hide(item) for key, item in value.items()}
    return value


def _is_secret(name: object, value: object) -> bool:
    line = f"{name}: {json.dumps(value)}"
    return isinstance(value, str) and hidden(line) != line
