"""One question to the EC2 API, with the user's account."""

from __future__ import annotations

from typing import Iterable, Mapping

from ...module_utils._aws import ec2_api
from ...module_utils._core.names import Ec2Names
from .._model.settings import Settings


def find_instances(
    settings: Settings, ids: Iterable[str] = (), filters: Mapping[str, object] | None = None, region: str = ""
) -> dict[str, Ec2Names]:
    """By id, without waiting for any that EC2 does not know yet."""
    account = (region or settings.aws_region, settings.aws_profile, settings.ec2_endpoint_url)
    return dict(ec2_api.describe(ids, filters, *account, wait_timeout=0)["instances"])
