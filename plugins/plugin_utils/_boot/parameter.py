"""The SSM parameter with which an instance joins."""

from __future__ import annotations

import contextlib
import json
import re
from datetime import datetime, timezone
from typing import Callable, NamedTuple

from ...module_utils._aws.ssm import Parameter
from ...module_utils._core.errors import NodenameError
from .._model import values
from .._model.settings import TOKEN, Settings

SCHEMA = 1
PUBLISH = "Run nodename.kube.publish_join, and check its timer."


class Invitation(NamedTuple):
    """`expires` is in seconds since 1970."""

    endpoint: str
    ca_cert_hash: str
    token: str
    expires: float
    kube_version: str

    @property
    def hashes(self) -> list[str]:
        return values.hashes(self.ca_cert_hash)

    @property
    def token_id(self) -> str:
        return self.token.partition(".")[0]

    @property
    def until(self) -> str:
        return datetime.fromtimestamp(self.expires, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")

    def dumps(self) -> str:
        return json.dumps({"schema": SCHEMA, **self._asdict(), "expires": self.until})


class NewerSchema(NodenameError):
    """A later release wrote the parameter."""


def _time(value: object) -> float:
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            return datetime.fromtimestamp(value, timezone.utc).timestamp()
        time = datetime.fromisoformat(re.sub(r"\.\d+", "", str(value)).replace("Z", "+00:00"))
        return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
    raise NodenameError("but must be a time such as 2030-01-31T12:00:00Z")


def _hashes(value: object) -> str:
    if not values.hashes(value):
        raise NodenameError("but must be sha256: and 64 hex digits")
    return ",".join(values.hashes(value))


def parse(text: str, name: str) -> Invitation:
    """No error quotes the text, as a token may be in any part of it."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or not isinstance(data.get("schema"), int):
        raise NodenameError(f"the parameter {name} is not JSON with a schema, as publish_join writes it. {PUBLISH}")
    if data["schema"] > SCHEMA:
        raise NewerSchema(
            f"the parameter {name} has schema {data['schema']}, and this release knows only {SCHEMA}. "
            "Use the release of nodename.kube that published it."
        )

    def field(key: str, parser: Callable[[object], object]) -> str:
        try:
            return str(parser(data.get(key)))
        except NodenameError as error:
            state = "wrong" if key in data else "missing"
            raise NodenameError(f"in the parameter {name}, {key} is {state}, {error}. {PUBLISH}") from None

    return Invitation(
        field("endpoint", values.endpoint),
        field("ca_cert_hash", _hashes),
        field("token", TOKEN),
        float(field("expires", _time)),
        field("kube_version", values.version),
    )


def located(settings: Settings, region: str = "") -> Parameter:
    """`region` is the one to use unless the settings name the parameter's."""
    if not settings.join_parameter:
        raise NodenameError("nodename_join_parameter is not set. Name the SSM parameter, as in /kube/prod/join.")
    where = (settings.aws_region or region, settings.aws_profile, settings.ssm_endpoint_url)
    return Parameter(settings.join_parameter, *where)


def read(parameter: Parameter) -> Invitation:
    text = parameter.read()
    if text is None:
        raise NodenameError(f"there is no parameter {parameter.name} in {parameter.region}. {PUBLISH}")
    return parse(text, parameter.name)
