"""Put a call of kubectl, or a request of its proxy, into a few words that say what it changes."""

import yaml

ACCOUNT = "nodename.kube/account"
_VERBS = {"POST": "create", "PUT": "replace", "PATCH": "patch", "DELETE": "delete"}


def describe_call(args, stdin):
    """Such as "apply configmap a". What only reads gives None."""
    verb, *words = [arg for arg in args if not arg.startswith("-")]
    if verb in ("config", "diff", "proxy"):
        return None
    if stdin:
        manifest = next(filter(None, yaml.safe_load_all(stdin)))
        words = [manifest["kind"].lower(), manifest.get("metadata", {}).get("name", "")]
    return " ".join([verb, *words])


def pod_of(method, path):
    """The path of the pod that a request evicts or deletes, or None."""
    return path.removesuffix("/eviction") if method != "GET" and "/pods/" in path else None


def describe_request(method, path, body):
    """Such as "cordon w1" or "create token". Reads, and Leases, Events and the note of an account give None."""
    parts = path.partition("?")[0].split("/")
    if method == "GET":
        return None
    kind, name = (parts[-1], body["metadata"].get("name", "")) if method == "POST" else parts[-2:]
    if kind in ("leases", "events"):
        return None
    if (
        kind == "nodes"
        and isinstance(body, dict)
        and list(body.get("metadata", {}).get("annotations", {})) == [ACCOUNT]
    ):
        return None
    if name.startswith("bootstrap-token-"):
        return f"{_VERBS[method]} token"
    if (kind, method) == ("nodes", "PATCH"):
        return f"{_patch_verb(body)} {name}"
    return " ".join([_VERBS[method], kind[:-1], *([] if (kind, method) == ("configmaps", "POST") else [name])])


def _patch_verb(patch):
    if not isinstance(patch, dict):
        return "patch"
    if "unschedulable" in patch.get("spec", {}):
        return "cordon" if patch["spec"]["unschedulable"] else "uncordon"
    metadata = patch.get("metadata", {})
    if annotations := metadata.get("annotations"):
        return "annotate" if any(annotations.values()) else "unannotate"
    return "label" if metadata.get("labels") else "patch"
