"""Instance ids, and the `spec.providerID` that ties a Node to its instance."""

from __future__ import annotations

import re

from .errors import NodenameError, shown

MAX_PROVIDER_ID_LENGTH = 1024

_INSTANCE_ID = re.compile(r"i-(?:[0-9a-f]{8}|[0-9a-f]{17})")
_ZONE = re.compile(r"[a-z][a-z0-9-]{0,62}")
_REGION = r"[a-z]+(?:-[a-z]+)+-\d+"
_HYPERPOD = re.compile(r"aws:///[^/]*/sagemaker/cluster/[^/]+")


def is_instance_id(text: object) -> bool:
    """Whether the whole text is `i-` and 8 or 17 lower-case hex digits."""
    return isinstance(text, str) and _INSTANCE_ID.fullmatch(text) is not None


def valid_instance_id(value: object) -> str:
    """The value itself, if it is an instance id."""
    if not is_instance_id(value):
        raise NodenameError(f"{shown(value)} is not an EC2 instance id: expected i- and 8 or 17 hex digits.")
    return str(value)


def is_zone_name(text: str) -> bool:
    """Whether it is a zone's name, such as eu-west-1a or us-west-2-lax-1a, and not a region or a zone's id."""
    return re.fullmatch(rf"{_REGION}(?:[a-z]|(?:-[a-z0-9]+)+)", text) is not None


def is_hyperpod(provider: str) -> bool:
    """SageMaker's providerID ends in the id of an instance in AWS's own account, which the user's EC2 does not know."""
    return _HYPERPOD.fullmatch(provider.strip()) is not None


def provider_id(zone: str, instance_id: str) -> str:
    """The providerID that AWS's cloud controller would give the instance."""
    if not _ZONE.fullmatch(zone):
        raise NodenameError(f"{shown(zone)} is not an availability zone: expected a name such as eu-west-1a.")
    return f"aws:///{zone}/{valid_instance_id(instance_id)}"


def parse_provider_id(value: object) -> dict[str, str | None]:
    """A providerID's `kind` (ec2, fargate, other or missing), `instance_id` and `zone`."""
    if value is not None and not isinstance(value, str):
        raise NodenameError(f"The providerID {shown(value)} is not text. Pass the Node's spec.providerID.")
    text = (value or "").strip()
    if len(text) > MAX_PROVIDER_ID_LENGTH:
        raise NodenameError(f"The providerID {shown(text)} is longer than {MAX_PROVIDER_ID_LENGTH} characters.")
    if not text:
        return _parsed("missing")
    if is_instance_id(text):
        return _parsed("ec2", instance_id=text)
    return _parse_aws(text) if text.startswith("aws:") else _parsed("other")


def region_in(provider: str) -> str:
    """The region of a providerID's zone, be that a Local or Wavelength Zone, or "" if it names no zone."""
    found = re.match(_REGION, parse_provider_id(provider)["zone"] or "")
    return found.group() if found else ""


def _parse_aws(text: str) -> dict[str, str | None]:
    path = [segment for segment in text.split("/")[1:] if segment]
    zone = path[0] if len(path) > 1 else None
    if path and text.startswith("aws://") and (zone is None or _ZONE.fullmatch(zone)):
        if is_instance_id(path[-1]):
            return _parsed("ec2", instance_id=path[-1], zone=zone)
        if path[-1].startswith("fargate-"):
            return _parsed("fargate", zone=zone)
    raise NodenameError(f"The providerID {shown(text)} is malformed: expected aws:///<zone>/<instance id>.")


def _parsed(kind: str, instance_id: str | None = None, zone: str | None = None) -> dict[str, str | None]:
    return {"kind": kind, "instance_id": instance_id, "zone": zone}
