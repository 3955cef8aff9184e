"""Plan repairs to the cluster's own objects. Each patch first tests that the object is as it was read."""

from __future__ import annotations

import json
from typing import Iterable, Iterator, NamedTuple

from ...module_utils._kube.cluster_read import ConfigMapText
from ...module_utils._kube.nodes import ApiObject
from .._edit import yaml_files
from .._installers.layout import KUBELET_KIND
from .._model.cluster import Cluster, source_of
from .._model.decision import Decision
from .._naming import identity
from .._naming.identity import PROXY_KIND
from .kube_proxy_plan import with_override
from .kubelet_plan import split_servers

_VARIABLE = "NODE_NAME"
_FROM_NODE = {"name": _VARIABLE, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}}


class Repair(NamedTuple):
    object: str
    patch: list[ApiObject]
    before: str
    after: str


def _rewrite(config_map: ConfigMapText, text: str) -> Iterator[Repair]:
    path, old = f"/data/{config_map['key']}", config_map["text"]
    if text != old:
        patch = [{"op": "test", "path": path, "value": old}, {"op": "replace", "path": path, "value": text}]
        yield Repair(f"configmap/{config_map['name']}", patch, old, text)


def _without(text: str, source: str, kind: str, key: str) -> str:
    held = yaml_files.dig(yaml_files.document(text, source, kind), key)
    return yaml_files.put_setting(text, source, kind, key, "") if held else text


def _shown(container: ApiObject) -> str:
    env = [entry for entry in container["env"] if entry["name"] == _VARIABLE]
    return json.dumps({"command": container["command"], "args": container["args"], "env": env}, indent=2) + "\n"


def _variable_patch(env: list[ApiObject], path: str) -> Iterator[ApiObject]:
    """It leaves out the other variables, whose values may be secret."""
    places = [index for index, entry in enumerate(env) if entry["name"] == _VARIABLE]
    if not places:
        yield {"op": "add", "path": f"{path}/-" if env else path, "value": _FROM_NODE if env else [_FROM_NODE]}
    for index in places:
        yield {"op": "test", "path": f"{path}/{index}/name", "value": _VARIABLE}
        yield {"op": "replace", "path": f"{path}/{index}", "value": _FROM_NODE}


def _follow_node(container: ApiObject) -> Repair:
    base, patch = f"/spec/template/spec/containers/{container['index']}", []
    repaired = with_override(container["command"], container["args"], f"$({_VARIABLE})", "the DaemonSet kube-proxy")
    for key in [key for key in repaired if repaired[key] != container[key]]:
        patch += [{"op": "test", "path": f"{base}/{key}", "value": container[key]}] if container[key] else []
        patch.append({"op": "add", "path": f"{base}/{key}", "value": repaired[key]})
    patch += _variable_patch(container["env"], f"{base}/env")
    return Repair("daemonset/kube-proxy", patch, _shown(container), _shown({**repaired, "env": [_FROM_NODE]}))


def kube_proxy(cluster: Cluster) -> Iterator[Repair]:
    """The ConfigMap comes first, so that the pods which the DaemonSet then restarts read the repaired one."""
    config_map, container = cluster.part("kube_proxy_config"), cluster.part("kube_proxy")
    if config_map:
        text = _without(config_map["text"], source_of(config_map), PROXY_KIND, "hostnameOverride")
        yield from _rewrite(config_map, text)
    if container and not identity.follows_node(container):
        yield _follow_node(container)


def kubelet(cluster: Cluster, decisions: Iterable[Decision]) -> Iterator[Repair]:
    """An upgrade copies the shared configuration to every host. A kubelet sets a providerID only on a new Node."""
    config_map = cluster.part("kubelet_config")
    if config_map:
        text = split_servers(config_map["text"], source_of(config_map))
        yield from _rewrite(config_map, _without(text, source_of(config_map), KUBELET_KIND, "providerID"))
    for decision in decisions:
        node = cluster.node(decision.name)
        if node and decision.provider_id and not node["provider_id"]:
            patch = [{"op": "add", "path": "/spec/providerID", "value": decision.provider_id}]
            yield Repair(f"node/{decision.name}", patch, "providerID:\n", f"providerID: {decision.provider_id}\n")
