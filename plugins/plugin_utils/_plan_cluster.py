"""Plan repairs to the cluster's own objects. Each patch first tests that the object is as it was read."""

from __future__ import annotations

import json
from typing import Any, Iterable, Iterator, Mapping, NamedTuple

from ..module_utils import _flags
from . import _identity, _yaml
from ._cluster import Cluster
from ._fleet import Decision
from ._identity import OVERRIDE
from ._plan_kubelet import split_servers

_VARIABLE = "NODE_NAME"
_FROM_NODE = {"name": _VARIABLE, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}}


class Repair(NamedTuple):
    object: str
    patch: list[dict[str, Any]]
    before: str
    after: str


def source_of(config_map: Mapping[str, str]) -> str:
    return f"the ConfigMap kube-system/{config_map['name']}"


def _rewrite(config_map: Mapping[str, str], text: str) -> Iterator[Repair]:
    path, old = f"/data/{config_map['key']}", config_map["text"]
    if text != old:
        patch = [{"op": "test", "path": path, "value": old}, {"op": "replace", "path": path, "value": text}]
        yield Repair(f"configmap/{config_map['name']}", patch, old, text)


def _with_override(container: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The container's command, args and env once it takes its name from the Node."""
    command, args, value = list(container["command"]), list(container["args"]), f"$({_VARIABLE})"
    last = args or command
    if "-c" in (command + args)[:-1]:  # a shell runs kube-proxy, perhaps with a redirection
        last[-1] = _flags.edit(last[-1], OVERRIDE, None).replace("kube-proxy ", f"kube-proxy --{OVERRIDE}={value} ", 1)
    else:
        for words in (command, args):
            for flag in reversed([flag for flag in _flags.parse(words) if flag.name == OVERRIDE]):
                del words[flag.first : flag.last + 1]
        (args if args or not command else command).append(f"--{OVERRIDE}={value}")
    env = [entry for entry in container["env"] if entry["name"] != _VARIABLE]
    return {"command": command, "args": args, "env": [*env, _FROM_NODE]}


def _shown(container: Mapping[str, Any]) -> str:
    """Only names of the other variables, since their values may be secret."""
    env = [entry if entry["name"] == _VARIABLE else entry["name"] for entry in container["env"]]
    return json.dumps({"command": container["command"], "args": container["args"], "env": env}, indent=2) + "\n"


def kube_proxy(cluster: Cluster) -> Iterator[Repair]:
    """The ConfigMap comes first, so that the pods which the DaemonSet then restarts read the mended one."""
    config_map, container = cluster.part("kube_proxy_config"), cluster.part("kube_proxy")
    if config_map and _yaml.dig(_yaml.document(config_map["text"], source_of(config_map)), "hostnameOverride"):
        yield from _rewrite(config_map, _yaml.put(config_map["text"], source_of(config_map), ["hostnameOverride"], ""))
    if container and not _identity.follows_node(container):
        mended, patch = _with_override(container), []
        for key in [key for key in mended if mended[key] != container[key]]:
            path = f"/spec/template/spec/containers/{container['index']}/{key}"
            patch += [{"op": "test", "path": path, "value": container[key]}] if container[key] else []
            patch.append({"op": "add", "path": path, "value": mended[key]})
        yield Repair("daemonset/kube-proxy", patch, _shown(container), _shown(mended))


def kubelet(cluster: Cluster, decisions: Iterable[Decision]) -> Iterator[Repair]:
    """An upgrade copies the shared configuration to every host. A kubelet sets a providerID only on a new Node."""
    config_map = cluster.part("kubelet_config")
    if config_map:
        text = split_servers(config_map["text"], source_of(config_map))
        if _yaml.dig(_yaml.document(text, source_of(config_map)), "providerID"):
            text = _yaml.put(text, source_of(config_map), ["providerID"], "")
        yield from _rewrite(config_map, text)
    for decision in decisions:
        node = cluster.node(decision.name)
        if node and decision.provider_id and not node["provider_id"]:
            patch = [{"op": "add", "path": "/spec/providerID", "value": decision.provider_id}]
            yield Repair(f"node/{decision.name}", patch, "providerID:\n", f"providerID: {decision.provider_id}\n")
