"""Check what a Node says of itself: its providerID and its hostname label. Both audits ask these."""

from __future__ import annotations

from typing import Iterator

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.provider_id import parse_provider_id
from ...module_utils._kube.nodes import HOSTNAME_LABEL, Node
from ...module_utils._kube.platforms import NO_INSTANCE
from .._model.findings import Finding, finding

_LOST = "Autoscalers, load balancer controllers and drains by instance id cannot find it."
_JOIN_AGAIN = "delete the Node and let it join again with the kubelet's --provider-id set to aws:///ZONE/INSTANCE_ID"


def if_gone(node: Node) -> str:
    remove = f"ansible-playbook nodename.kube.remove -e nodename_targets={node['name']}"
    etcd = ", take out its etcd member too, which would block the next join:" if node["control_plane"] else ","
    return f"If the machine is gone{etcd} run nodename.kube.prune, or: {remove}"


def etcd_member(node: Node) -> str:
    """What to add about a Node whose machine may be gone. Nothing, unless it is a control plane that is down."""
    if node["ready"] or not node["control_plane"]:
        return ""
    return (
        f"{shown(node['name'])} is a control plane. If its machine ran etcd and is gone, its etcd member is still "
        "there and keeps a new control plane from joining, even after `kubectl delete node`. nodename.kube.prune and "
        "remove take out both, and so does install with nodename_replace_dead=true."
    )


def noting(found: Finding, note: str) -> Finding:
    """The note goes before the fix, which may end in a command."""
    held, word, fix = found.message.partition(" Fix: ")
    return found._replace(message=f"{held} {note}{word}{fix}") if note else found


def _is_malformed(provider: str) -> bool:
    try:
        return parse_provider_id(provider)["kind"] == "other" and "://" not in provider
    except NodenameError:
        return True


def provider_id(node: Node, instance_id: str | None, fix_missing: str) -> Iterator[Finding]:
    """For a Node that should be on EC2. `instance_id` is its machine's, if that is known."""
    if node["instance_id"] or node["platform"] in NO_INSTANCE:
        return
    name, provider = shown(node["name"]), node["provider_id"]
    but = f", but this host is the EC2 instance {instance_id}" if instance_id else ""
    fix = f"Fix: a providerID cannot be changed, so {_JOIN_AGAIN}"
    if not provider:
        yield finding(
            "provider_id_missing", "node", f"The Node {name} has no spec.providerID{but}. {_LOST} {fix_missing}"
        )
    elif _is_malformed(provider):
        held = f"The Node {name} has the providerID {shown(provider)}, which is malformed{but}."
        yield finding("provider_id_malformed", "node", f"{held} {_LOST} {fix}")
    else:
        held = f"The Node {name} has the providerID {shown(provider)}, which names no EC2 instance{but}."
        effect = "AWS's autoscalers and load balancer controllers cannot find it."
        yield finding("provider_id_foreign", "node", f"{held} {effect} {fix}")


def hostname_label(node: Node) -> Iterator[Finding]:
    name, label = node["name"], node["hostname_label"]
    if label != name:
        yield finding(
            "hostname_label_differs",
            "node",
            f"The Node {shown(name)} has {shown(label) if label else 'nothing'} as its label {HOSTNAME_LABEL}. Tools "
            f"that select on it miss the Node. Fix: kubectl label node {name} {HOSTNAME_LABEL}={name} --overwrite",
        )
