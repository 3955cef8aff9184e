"""A model of the Kubernetes API server: objects by path, with versions, preconditions, finalizers and evictions."""

import itertools
import json
from urllib.parse import parse_qsl

from ansible_collections.nodename.kube.plugins.module_utils._kube.api import JSON, Api, ApiError

SYSTEM = "/api/v1/namespaces/kube-system"
PODS = "/api/v1/namespaces/default/pods"
_LISTS = (
    "nodes",
    "pods",
    "leases",
    "volumeattachments",
    "poddisruptionbudgets",
    "persistentvolumes",
    "services",
    "requests",
)
_WORKLOADS = ("deployments", "statefulsets", "daemonsets", "replicasets", "cronjobs", "jobs")


def copied(value):
    return json.loads(json.dumps(value))


def merged(target, patch):
    """As a JSON merge patch does."""
    if not isinstance(patch, dict):
        return patch
    both = {**(target if isinstance(target, dict) else {})}
    for key, value in patch.items():
        both[key] = merged(both.get(key), value)
    return {key: value for key, value in both.items() if value is not None}


def _selected(item, query):
    labels = item["metadata"].get("labels", {})
    for term in filter(None, query.get("labelSelector", "").split(",")):
        key, equals, value = term.partition("=")
        if key not in labels or (equals and labels[key] != value):
            return False
    node = query.get("fieldSelector", "").partition("spec.nodeName=")[2]
    return not node or item["spec"].get("nodeName") == node


class ModelApi(Api):
    """`watch` is told of each write that comes as a request, with the object before and after it."""

    def __init__(self, name, watch):
        super().__init__()
        self.name, self.watch, self.objects = name, watch, {}
        # The names of the pods that a disruption budget holds.
        self.protected = set()
        self._numbers = itertools.count(1)
        self.put(SYSTEM, {"metadata": {"name": "kube-system"}})

    def put(self, path, item):
        """Write as the world does, unobserved."""
        number = next(self._numbers)
        metadata = {"uid": f"{self.name}-{number}", **item["metadata"], "resourceVersion": str(number)}
        self.objects[path] = {**item, "metadata": metadata}
        return self.objects[path]

    def below(self, folder):
        return [item for path, item in self.objects.items() if path.rpartition("/")[0] == folder]

    def request(self, method, path, body=None, content_type=JSON, retry=True):
        path, _, query = path.partition("?")
        if method == "GET" and path.endswith((*_LISTS, *_WORKLOADS)):
            items = self.below(PODS if path == "/api/v1/pods" else path)
            return copied({"items": [item for item in items if _selected(item, dict(parse_qsl(query)))]})
        if path.endswith("/eviction"):
            if body["metadata"]["name"] in self.protected:
                raise ApiError("Cannot evict pod as it would violate the pod's disruption budget.", "TooManyRequests")
            method, path, body = "DELETE", path.removesuffix("/eviction"), body.get("deleteOptions", {})
        path = path.removesuffix("/approval")
        if method == "POST":
            path = f"{path}/{body['metadata'].get('name') or next(self._numbers)}"
        before = self.objects.get(path)
        if (before is None) != (method == "POST"):
            raise ApiError(f"{method} {path} failed.", "NotFound" if before is None else "AlreadyExists")
        if method != "GET":
            self._write(method, path, before, copied(body))
            self.watch(self, path, before, self.objects.get(path))
        return copied(self.objects.get(path, {}))

    def _write(self, method, path, before, body):
        expected = body.get("preconditions" if method == "DELETE" else "metadata", {}) if before else {}
        if any(expected[key] != before["metadata"][key] for key in ("uid", "resourceVersion") if key in expected):
            raise ApiError(f"{method} {path} failed.", "Conflict")
        if method != "DELETE":
            self.put(path, merged(before, body) if method == "PATCH" else body)
        elif before["metadata"].get("finalizers"):
            self.put(path, merged(before, {"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}))
        else:
            del self.objects[path]
