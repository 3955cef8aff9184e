"""Put a call of kubectl into a few words that say what it changes, however it was spelled."""

import json
import re

import yaml

_READING = {"get", "diff", "version", "auth", "config", "wait", "describe", "api-resources", "api-versions"}
_LEASE = re.compile(r"""/leases\b|\bleases?[ /.]|kind["']?: *["']?Lease\b""")


def describe(args, stdin):
    """Such as "cordon w1" or "create token". Reads and requests about Leases give None."""
    raw = [arg.partition("=")[2] for arg in args if arg.startswith("--raw=")]
    verb, *words = [arg for arg in args if not arg.startswith("-")] + raw
    if verb in _READING or _LEASE.search(f"{' '.join(words)} {stdin}"):
        return None
    if words and words[0].startswith("/api"):
        kind, name = words[0].partition("?")[0].split("/")[-2:]
        words = [name[:-1]] if verb == "create" else [kind[:-1], name]
    elif words:
        words = [*words[0].split("/"), *words[1:]]
    elif stdin:
        manifest = next(filter(None, yaml.safe_load_all(stdin)))
        words = [manifest["kind"].lower(), manifest.get("metadata", {}).get("name", "")]
    if verb == "drain":
        return f"drain {words[0]}"
    if words[1:] and words[1].startswith("bootstrap-token-"):
        return f"{verb} token"
    if words[:1] == ["node"] and verb == "patch":
        return f"{_patch_verb(args)} {words[1]}"
    if words[:1] == ["node"] and verb in ("label", "annotate", "taint"):
        return f"{verb} {words[1]}"
    return " ".join([verb, *words[:2]])


def _patch_verb(args):
    patch = json.loads(next((arg.partition("=")[2] for arg in args if arg.startswith("--patch=")), "{}"))
    if not isinstance(patch, dict):
        return "patch"
    if "unschedulable" in patch.get("spec", {}):
        return "cordon" if patch["spec"]["unschedulable"] else "uncordon"
    annotations = patch.get("metadata", {}).get("annotations") or {}
    if not annotations:
        return "patch"
    return "annotate" if any(annotations.values()) else "unannotate"
