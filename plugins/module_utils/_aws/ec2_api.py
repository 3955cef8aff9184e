"""Asks the EC2 API for instances' names, in batches. boto3 is imported only when a call is made."""

from __future__ import annotations

import contextlib
import os
import random
import sys
from typing import Any, Iterable, Iterator, Mapping, TypedDict

from .._core.errors import NodenameError, shown
from .._core.names import Ec2Names, valid_region
from .._core.wait import every, retry, wait_until
from .ec2_instances import (
    MAX_INSTANCES,
    Ec2Object,
    Filter,
    awaits_name,
    batches,
    dhcp_domains,
    distinct_ids,
    instance_names,
    instance_queries,
    with_dhcp,
)

DEFAULT_WAIT_TIMEOUT = 30
MAX_WAIT_TIMEOUT = 3600

_PAGE_SIZE = 1000
_POLL_SECONDS = 2
# Longest pauses between rounds, each round being all of boto3's own retries.
_THROTTLE_PAUSES = (1, 2, 4, 8, 16)
_THROTTLED = ("RequestLimitExceeded", "Throttling", "ThrottlingException")
_DENIED = ("UnauthorizedOperation", "AccessDenied", "AccessDeniedException")
_REJECTED = ("AuthFailure", "ExpiredToken", "InvalidClientTokenId", "RequestExpired", "SignatureDoesNotMatch")
_ACTIONS = {
    "describe_instances": "ec2:DescribeInstances",
    "describe_vpcs": "ec2:DescribeVpcs",
    "describe_dhcp_options": "ec2:DescribeDhcpOptions",
}


class Described(TypedDict, total=False):
    instances: dict[str, Ec2Names]
    missing: list[str]
    vpcs: dict[str, dict[str, list[str] | None]]


def describe(
    instance_ids: Iterable[str] = (),
    filters: Mapping[str, object] | None = None,
    region: str | None = None,
    profile: str | None = None,
    endpoint_url: str | None = None,
    dhcp: bool = False,
    wait_timeout: float = DEFAULT_WAIT_TIMEOUT,
) -> Described:
    """`instances` by id and the ids that are `missing`; with `dhcp`, also `vpcs`."""
    if not 0 <= wait_timeout <= MAX_WAIT_TIMEOUT:
        raise NodenameError(f"The wait_timeout {shown(wait_timeout)} must be from 0 to {MAX_WAIT_TIMEOUT} seconds.")
    ids = distinct_ids(instance_ids)
    queries = instance_queries(ids, filters or {})
    if not queries:
        return {"instances": {}, "missing": [], "vpcs": {}} if dhcp else {"instances": {}, "missing": []}
    with contextlib.closing(_client(region, profile, endpoint_url)) as client:
        found = _wait_for_names(client, _instances(client, queries), wait_timeout)
        names = {key: instance_names(found[key], client.meta.region_name) for key in sorted(found)}
        result: Described = {"instances": names, "missing": [key for key in ids if key not in found]}
        if dhcp:
            vpc_of: dict[str, Any] = {key: instance.get("VpcId") for key, instance in found.items()}
            domains = _vpc_domains(client, sorted(set(filter(None, vpc_of.values()))))
            result["instances"] = {key: with_dhcp(names[key], vpc_of[key], domains.get(vpc_of[key])) for key in names}
            result["vpcs"] = {vpc: {"domains": each} for vpc, each in domains.items()}
    return result


def _client(region: str | None, profile: str | None, endpoint_url: str | None) -> Any:
    try:
        import boto3
        from botocore.config import Config
    except ImportError:
        raise NodenameError(f"The EC2 API needs boto3. Install it: {sys.executable} -m pip install boto3") from None
    with _translated("ec2:DescribeInstances"):
        session = boto3.session.Session(profile_name=profile or None)
        region = region or os.environ.get("AWS_REGION") or session.region_name
        if not region:
            raise NodenameError("No AWS region is set. Set region (nodename_aws_region in the roles) or AWS_REGION.")
        config = Config(connect_timeout=5, read_timeout=30)
        return session.client("ec2", valid_region(region), endpoint_url=endpoint_url or None, config=config)


def _instances(client: Any, queries: list[list[Filter]]) -> dict[str, Ec2Object]:
    found = {}
    for filters in queries:
        for reservation in _listed(client, "describe_instances", "Reservations", filters):
            found.update({instance["InstanceId"]: instance for instance in reservation.get("Instances", [])})
            if len(found) > MAX_INSTANCES:
                raise NodenameError(f"The filters match more than {MAX_INSTANCES} instances. Narrow them.")
    return found


def _wait_for_names(client: Any, found: dict[str, Ec2Object], seconds: float) -> dict[str, Ec2Object]:
    """`found` is brought up to date for as long as some instances await their names."""
    waiting: list[str] = []

    def look() -> list[str]:
        found.update(_instances(client, instance_queries(waiting, {})))
        waiting[:] = [key for key, instance in found.items() if awaits_name(instance)]
        return waiting

    wait_until(look, lambda left: not left, every(_POLL_SECONDS, seconds))
    return found


def _vpc_domains(client: Any, vpc_ids: list[str]) -> dict[str, list[str] | None]:
    """Each VPC's DHCP domains, or None where the account cannot see the VPC or its options."""
    options_of = {
        vpc["VpcId"]: vpc.get("DhcpOptionsId", "default")
        for batch in batches("vpc-id", vpc_ids)
        for vpc in _listed(client, "describe_vpcs", "Vpcs", [batch])
    }
    domains_of = {
        options["DhcpOptionsId"]: dhcp_domains(options)
        for batch in batches("dhcp-options-id", sorted(set(options_of.values()) - {"default"}))
        for options in _listed(client, "describe_dhcp_options", "DhcpOptions", [batch])
    }
    # "default" stands for no options set at all.
    domains_of["default"] = []
    return {vpc: domains_of.get(options_of.get(vpc)) for vpc in vpc_ids}


def _listed(client: Any, operation: str, key: str, filters: list[Filter]) -> Iterator[Any]:
    """The items of every page. boto3's paginators cannot go on from a page that was throttled."""
    arguments = {"Filters": filters, "MaxResults": _PAGE_SIZE}
    while True:
        with _translated(_ACTIONS[operation]):
            page = _call(getattr(client, operation), arguments)
        if key not in page:
            raise NodenameError(f"The answer to {_ACTIONS[operation]} lists no {key}. Check the endpoint URL.")
        yield from page[key]
        if not page.get("NextToken"):
            return
        arguments["NextToken"] = page["NextToken"]


def _call(method: Any, arguments: Mapping[str, object]) -> Any:
    from botocore.exceptions import ClientError

    def throttled(error: Exception) -> bool:
        return isinstance(error, ClientError) and error.response.get("Error", {}).get("Code") in _THROTTLED

    pauses = (random.uniform(pause / 2, pause) for pause in _THROTTLE_PAUSES)
    return retry(lambda: method(**arguments), throttled, pauses)


@contextlib.contextmanager
def _translated(action: str) -> Iterator[None]:
    """Turn boto3's errors into one line that names the IAM action."""
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
    from botocore.parsers import ResponseParserError

    try:
        yield
    except NoCredentialsError:
        raise NodenameError(
            f"No AWS credentials were found for {action}. Set a profile, or AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or give the controller an IAM role."
        ) from None
    except ClientError as error:
        # Assuming a profile's role happens inside the first call, and fails under its own name.
        failed = f"sts:{error.operation_name}" if error.operation_name.startswith("AssumeRole") else action
        raise NodenameError(_refusal(failed, error.response.get("Error", {}))) from None
    except ResponseParserError:
        raise NodenameError(f"The answer to {action} is not the EC2 API's. Check the endpoint URL.") from None
    except (BotoCoreError, ValueError) as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise NodenameError(f"Cannot call {action}: {reason}. Check the profile, region and endpoint URL.") from None


def _refusal(action: str, error: Mapping[str, str]) -> str:
    code = error.get("Code", "")
    if code in _DENIED:
        return f"The AWS credentials lack the permission {action} ({code}). Allow it in their IAM policy."
    if code in _REJECTED:
        return f"AWS rejected the credentials for {action} ({code}). Renew them, and check the clock and the region."
    if code in _THROTTLED:
        return f"AWS kept throttling {action} ({code}). Try again later, or raise AWS_MAX_ATTEMPTS."
    return f"{action} failed with {shown(code)}: {shown(error.get('Message', ''))}. Check the filters and the region."
