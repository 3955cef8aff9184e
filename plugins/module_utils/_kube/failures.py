"""Why a request or a run of kubectl failed, as an ApiError with a remedy and without tokens."""

from __future__ import annotations

import re

from .._core.errors import shown
from .._core.secrets import hostnames
from .api import ApiError
from .nodes import ApiObject

_SHOWN_LENGTH = 1500
REMEDIES = {
    "NoKubeconfig": "kubectl has no kubeconfig or no current context, so it tried localhost:8080. "
    "Give a kubeconfig and context, or set KUBECONFIG.",
    "Unreachable": "Check that the API server is running and can be reached from here.",
    "Untrusted": "Check the kubeconfig's server address and certificate authority.",
    "NotKubernetes": "Check the kubeconfig's server address.",
    "Unauthorized": "Check the kubeconfig's credentials.",
    "Forbidden": "Use a kubeconfig whose user may do this.",
    "Expired": "The list took too long to read. Run again.",
}
_BY_CODE = {
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    409: "Conflict",
    429: "TooManyRequests",
    500: "InternalError",
    502: "ServiceUnavailable",
    503: "ServiceUnavailable",
    504: "Timeout",
}
_STATED = re.compile(r"^Error from server(?: \((\w+)\)|: etcdserver)", re.MULTILINE)
# kubectl's own words for a request that got no answer. The first that fits decides.
_SYMPTOMS = (
    ("Untrusted", r"x509: "),
    ("Unauthorized", r"You must be logged in|getting credentials"),
    ("Unreachable", r"Unable to connect|was refused|connection (refused|reset|lost)|\bEOF\b|timeout|deadline exceeded"),
)
_TOKEN = re.compile(r"(?<=Bearer )\S+|(?<=--token=)\S+|(?<![\w.-])([a-z0-9]{6}\.[a-z0-9]{16})(?![\w-]|\.\w)")


def printed_reason(text: str, otherwise: str = "Unknown") -> str:
    """Why kubectl failed, from what it printed."""
    if stated := _STATED.search(text):
        return stated[1] or "ServiceUnavailable"
    return next((reason for reason, symptom in _SYMPTOMS if re.search(symptom, text)), otherwise)


def answered_reason(code: int, status: ApiObject, text: str) -> str:
    """`status` is the API's Status object, if it sent one. The proxy reports its own failures as a plain 500."""
    if not status and code == 500:
        return printed_reason(text, "Unreachable")
    return str(status.get("reason") or _BY_CODE.get(code, "Unknown"))


def failure(what: str, said: str, reason: str) -> ApiError:
    names = hostnames(what) | hostnames(said)
    what, said = (_TOKEN.sub(lambda match: match[1] if match[1] in names else "***", text) for text in (what, said))
    said = " ".join(said.split())
    if len(said) > _SHOWN_LENGTH:
        said = f"...{said[-_SHOWN_LENGTH:]}"
    return ApiError(f"{shown(what)} failed: {said}\n{REMEDIES.get(reason, '')}".strip(), reason, said)
