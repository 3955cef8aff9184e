"""The Kubernetes API as this collection uses it, whatever carries the requests."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Callable, Iterable, Iterator, TypeVar
from urllib.parse import urlencode

from .._core.errors import NodenameError, shown
from .._core.wait import retry
from .nodes import ApiObject, Node, summarise

NODES = "/api/v1/nodes"
JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
# A page takes several times its size in memory once parsed.
PAGE_SIZE = 1000
_RACES = 5
# The reasons for a failure that may pass.
TRANSIENT = frozenset(
    {"Unreachable", "Forbidden", "TooManyRequests", "InternalError", "ServiceUnavailable", "Timeout", "ServerTimeout"}
)

T = TypeVar("T")
R = TypeVar("R")


class ApiError(NodenameError):
    """`reason` is the API's own, such as NotFound, or else says why there was no answer. `said` is the bare cause."""

    def __init__(self, message: str, reason: str = "Unknown", said: str = "") -> None:
        super().__init__(message)
        self.reason, self.said = reason, said or message


def lost_race(error: Exception) -> bool:
    return isinstance(error, ApiError) and error.reason in ("Conflict", "AlreadyExists", "NotFound")


def until_unchanged(attempt: Callable[[], T]) -> T:
    """Repeat a reading and the write that rests on it, if another's write came between the two."""
    return retry(attempt, lost_race, [0] * _RACES)


class Api:
    """One cluster."""

    @cached_property
    def memory(self) -> dict[str, Any]:
        """What operations keep from one call to the next. On a host, it ends with the module."""
        return {}

    def request(
        self, method: str, path: str, body: object = None, content_type: str = JSON, retry: bool = True
    ) -> ApiObject:
        """The API's answer. Anything but success is an ApiError. With `retry`, passing failures are waited out."""
        raise NotImplementedError

    def require_ready(self, server: str) -> None:
        """Raise unless the API server at that URL is ready. Where there is only one, it is that one."""
        self.request("GET", "/readyz", retry=False)

    def at_once(self, work: Callable[[T], R], items: Iterable[T], limit: int) -> list[R]:
        """Work on up to `limit` items at a time, starting in the order given."""
        return [work(item) for item in items]

    def get(self, path: str) -> ApiObject | None:
        """The object at an API path, or None if the API says that there is none."""
        try:
            return self.request("GET", path)
        except ApiError as error:
            if error.reason == "NotFound":
                return None
            raise

    def items(self, path: str, **query: object) -> Iterator[ApiObject]:
        """Every item of a list, a page at a time. A list that cannot be finished raises."""
        query = {"limit": PAGE_SIZE, **query}
        while True:
            page = self.request("GET", f"{path}?{urlencode(query)}")
            if "items" not in page:
                raise ApiError(f"The answer to {shown(path)} is not a list. Check the kubeconfig's server address.")
            query["continue"] = (page.get("metadata") or {}).get("continue")
            yield from page.pop("items") or ()
            if not query["continue"]:
                return

    def nodes(self, **query: object) -> list[Node]:
        return [summarise(node) for node in self.items(NODES, **query)]

    def patch(self, path: str, change: object, content_type: str = MERGE_PATCH) -> ApiObject:
        return self.request("PATCH", path, change, content_type)

    def delete(self, path: str, **preconditions: str) -> None:
        """With `uid` or `resourceVersion`, the API refuses to delete any but the very object that was looked at."""
        self.request("DELETE", path, {"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": preconditions})
