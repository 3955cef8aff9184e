"""A small digest of an API Node object: what matching, draining and the audit need."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Dict, TypedDict, cast

from .._core.errors import NodenameError
from .._core.provider_id import parse_provider_id
from .platforms import COMPUTE_TYPE_LABEL, FARGATE, NO_INSTANCE, platform_of

CORDONED_BY = "nodename.kube/cordoned-by"
TAINTED_WITH = "nodename.kube/tainted-with"
REASONS = "nodename.kube/reasons"
# The reason for a cordon that was there before any of ours.
OPERATOR = "operator"
# The AWS account of the Node's instance.
ACCOUNT = "nodename.kube/account"
# What the playbook events has noted.
NOTES = "nodename.kube/events"
NO_BALANCER = "node.kubernetes.io/exclude-from-external-load-balancers"
UPGRADING = "nodename.kube/upgrading-to"
HOSTNAME_LABEL = "kubernetes.io/hostname"
ZONE_LABEL = "topology.kubernetes.io/zone"
UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"
# AWS's cloud controller manager sets the first, and EKS, which runs that controller, the second.
_PROVIDER_LABELS = ("topology.k8s.aws/zone-id", "k8s.io/cloud-provider-aws")
CONTROL_PLANE_LABELS = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")


# As the API gives it.
ApiObject = Dict[str, Any]


class Reason(TypedDict, total=False):
    """What comes with one reason for a cordon. `event` is whatever the playbook events keeps about it."""

    taint: str
    exclude_lb: bool
    event: dict[str, Any]


class Node(TypedDict):
    name: str
    provider_id: str
    instance_id: str | None
    hostname_label: str | None
    addresses: list[str]
    aliases: list[str]
    ready: bool
    ready_message: str
    unschedulable: bool
    kubelet_version: str
    runtime_version: str
    machine_id: str
    control_plane: bool
    fargate: bool
    # One of those in `platforms`, or empty.
    platform: str
    zone: str
    # Whether it shows that the cluster has an external cloud provider.
    external: bool
    cordoned_by: str
    upgrading_to: str
    uid: str
    # When it last became Ready or ceased to be, as the API writes times.
    since: str
    # When its kubelet last reported its status.
    heartbeat: str
    # Those that it has on record. They hold only while it is unschedulable.
    reasons: dict[str, Reason]
    account: str
    notes: str
    # The keys of the taints that keep pods away.
    taints: list[str]


def summarise(api_node: object) -> Node:
    """Digest one Node. Parts that are missing, null or of the wrong type count as empty."""
    metadata, spec, status = (_part(api_node, key) for key in ("metadata", "spec", "status"))
    labels = _part(metadata, "labels")
    info = _part(status, "nodeInfo")
    provider_id = _text(spec, "providerID")
    kind, instance_id = _provider(provider_id)
    ready = next(iter(_entries(status, "conditions", "Ready")), {})
    taints = [_text(taint, "key") for taint in _entries(spec, "taints", "NoSchedule", "NoExecute", by="effect")]
    fargate = FARGATE in (kind, labels.get(COMPUTE_TYPE_LABEL))
    system = _text(info, "kubeletVersion"), _text(info, "osImage")
    platform = FARGATE if fargate else platform_of(provider_id, labels, taints, *system)
    return Node(
        name=_text(metadata, "name"),
        provider_id=provider_id,
        instance_id=None if platform in NO_INSTANCE else instance_id,
        hostname_label=_text(labels, HOSTNAME_LABEL) or None,
        addresses=_addresses(status, "InternalIP"),
        aliases=_addresses(status, "Hostname", "InternalDNS"),
        ready=ready.get("status") == "True",
        ready_message=_text(ready, "message"),
        unschedulable=spec.get("unschedulable") is True,
        kubelet_version=_text(info, "kubeletVersion"),
        runtime_version=_text(info, "containerRuntimeVersion"),
        machine_id=_text(info, "machineID"),
        control_plane=any(label in labels for label in CONTROL_PLANE_LABELS),
        fargate=fargate,
        platform=platform,
        zone=_text(labels, ZONE_LABEL),
        external=UNINITIALIZED in taints or any(label in labels for label in _PROVIDER_LABELS),
        cordoned_by=_text(_part(metadata, "annotations"), CORDONED_BY),
        upgrading_to=_text(_part(metadata, "annotations"), UPGRADING),
        uid=_text(metadata, "uid"),
        since=_text(ready, "lastTransitionTime") or _text(metadata, "creationTimestamp"),
        heartbeat=_text(ready, "lastHeartbeatTime"),
        reasons=reasons_of(api_node),
        account=_text(_part(metadata, "annotations"), ACCOUNT),
        notes=_text(_part(metadata, "annotations"), NOTES),
        taints=taints,
    )


def seconds_of(time: str) -> float:
    """A time as the API writes it, or 0 for none."""
    return datetime.fromisoformat(f"{time[:19]}+00:00").timestamp() if time else 0


def reasons_of(api_node: object) -> dict[str, Reason]:
    """One plain reason is recorded by its name and its taint alone. Those also stand in for a damaged record."""
    annotations = _part(_part(api_node, "metadata"), "annotations")
    first, taint = _text(annotations, CORDONED_BY), _text(annotations, TAINTED_WITH)
    if REASONS in annotations:
        with contextlib.suppress(ValueError, TypeError, AttributeError):
            reasons = {name: cast(Reason, {**each}) for name, each in json.loads(_text(annotations, REASONS)).items()}
            if first in reasons:
                return reasons
    # A taint alone was added to the operator's cordon.
    return {first or OPERATOR: Reason(taint=taint) if taint else Reason()} if first or taint else {}


def _provider(provider_id: str) -> tuple[str | None, str | None]:
    try:
        parsed = parse_provider_id(provider_id)
    except NodenameError:
        return "other", None
    return parsed["kind"], parsed["instance_id"]


def _part(parent: object, key: str) -> Mapping[str, object]:
    value = parent.get(key) if isinstance(parent, Mapping) else None
    return value if isinstance(value, Mapping) else {}


def _text(parent: Mapping[str, object], key: str) -> str:
    value = parent.get(key)
    return str(value) if isinstance(value, str) else ""


def _entries(parent: Mapping[str, object], key: str, *types: str, by: str = "type") -> list[Mapping[str, object]]:
    entries = parent.get(key)
    if not isinstance(entries, (list, tuple)):
        return []
    return [entry for entry in entries if isinstance(entry, Mapping) and entry.get(by) in types]


def _addresses(status: Mapping[str, object], *types: str) -> list[str]:
    found = (_text(entry, "address") for entry in _entries(status, "addresses", *types))
    return list(dict.fromkeys(filter(None, found)))
