"""One control plane at a time in a cluster: a Lease names the run that may take one down."""

from __future__ import annotations

from .._core.errors import NodenameError
from .._core.remote import on_cluster
from .._core.results import Result
from .._host.lock import Holder, Request, granted, parse_holder
from .api import Api, ApiError
from .node_changes import delete_object
from .nodes import ApiObject

_LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
NAME = "nodename-kube-control-plane"
_HOLDER = "nodename.kube/holder"
_RACES = 5


def _holder(lease: ApiObject | None) -> Holder | None:
    return parse_holder((lease["metadata"].get("annotations") or {}).get(_HOLDER)) if lease else None


@on_cluster
def take(api: Api, request: Request) -> Result:
    """The API refuses a write on top of another's."""
    for _ in range(_RACES):
        lease = api.get(f"{_LEASES}/{NAME}")
        holder, run = _holder(lease), request["run"]
        annotations = {_HOLDER: granted(holder, request)}
        version = {"resourceVersion": lease["metadata"]["resourceVersion"]} if lease else {}
        body = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": NAME, "annotations": annotations, **version},
            "spec": {"holderIdentity": f"{run['work']} by {run['user']} on {run['controller']}"},
        }
        method, path = ("PUT", f"{_LEASES}/{NAME}") if lease else ("POST", _LEASES)
        try:
            api.request(method, path, body)
            return {}
        except ApiError as error:
            if error.reason not in ("Conflict", "AlreadyExists", "NotFound"):
                raise
    raise NodenameError(f"other runs keep changing the Lease kube-system/{NAME}. Let them end, then run again.")


@on_cluster
def release(api: Api, run_id: str) -> Result:
    lease = api.get(f"{_LEASES}/{NAME}")
    holder = _holder(lease)
    if lease and holder and holder["id"] == run_id:
        delete_object(api, f"{_LEASES}/{NAME}", resourceVersion=lease["metadata"]["resourceVersion"])
    return {}
