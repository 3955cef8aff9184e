"""Asks the EC2 API for instances' names, in batches. boto3 is imported only when a call is made."""

from __future__ import annotations

import contextlib
from typing import Any, Collection, Iterable, Iterator, Mapping, NamedTuple, TypedDict

from .._core.errors import NodenameError, shown
from .._core.names import Ec2Names
from .._core.wait import every, wait_until
from .clients import AwsService, connect, translated
from .ec2_instances import (
    MAX_INSTANCES,
    Ec2Object,
    Filter,
    awaits_name,
    batches,
    dhcp_domains,
    distinct_ids,
    instance_details,
    instance_names,
    instance_queries,
    with_dhcp,
)

DEFAULT_WAIT_TIMEOUT = 30
MAX_WAIT_TIMEOUT = 3600

_EC2 = AwsService("ec2", "EC2", "Check the filters and the region.", "The EC2 API needs boto3.")
_PAGE_SIZE = 1000
_POLL_SECONDS = 2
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


class LookUp(NamedTuple):
    """By instance id. `unknown` are those that EC2 has denied by name."""

    found: dict[str, Ec2Names]
    accounts: dict[str, str]
    unknown: list[str]


def look_up(ids: Iterable[str], doubted: Collection[str], region: str, profile: str, endpoint_url: str) -> LookUp:
    """Ask by `InstanceIds` for what a filter does not find, since filters hide the instances that AWS manages.

    One unknown id fails a whole call, so each of the `doubted` gets a call of its own.
    """
    asked, unknown = distinct_ids(ids), []
    with contextlib.closing(_client(region, profile, endpoint_url)) as client:
        found = _instances(client, instance_queries(asked, {}))
        others = [key for key in asked if key not in found and key not in doubted]
        alone = [[key] for key in asked if key not in found and key in doubted]
        for batch in [*alone, *(others[start : start + _PAGE_SIZE] for start in range(0, len(others), _PAGE_SIZE))]:
            reservations = _by_ids(client, batch)
            unknown += batch if reservations is None and len(batch) == 1 else []
            found.update(_owned(reservations or []))
        names = {key: instance_details(instance, client.meta.region_name) for key, instance in found.items()}
    return LookUp(names, {key: instance["OwnerId"] for key, instance in found.items()}, unknown)


def _by_ids(client: Any, ids: list[str]) -> list[Ec2Object] | None:
    """None if EC2 denies one of them."""
    from botocore.exceptions import ClientError

    with translated(_EC2, _ACTIONS["describe_instances"]):
        try:
            return list(client.describe_instances(InstanceIds=ids).get("Reservations", []))
        except ClientError as error:
            if error.response.get("Error", {}).get("Code") != "InvalidInstanceID.NotFound":
                raise
    return None


def _owned(reservations: Iterable[Ec2Object]) -> dict[str, Ec2Object]:
    return {
        instance["InstanceId"]: {**instance, "OwnerId": reservation.get("OwnerId", "")}
        for reservation in reservations
        for instance in reservation.get("Instances", [])
    }


def _client(region: str | None, profile: str | None, endpoint_url: str | None) -> Any:
    return connect(_EC2, "ec2:DescribeInstances", region, profile, endpoint_url)


def _instances(client: Any, queries: list[list[Filter]]) -> dict[str, Ec2Object]:
    found = {}
    for filters in queries:
        for reservation in _listed(client, "describe_instances", "Reservations", filters):
            found.update(_owned([reservation]))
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
    """The items of every page."""
    arguments: dict[str, object] = {"Filters": filters, "MaxResults": _PAGE_SIZE}
    model = client.meta.service_model.operation_model(client.meta.method_to_api_mapping[operation])
    if "IncludeManagedResources" in model.input_shape.members:
        arguments["IncludeManagedResources"] = True
    with translated(_EC2, _ACTIONS[operation]):
        for page in client.get_paginator(operation).paginate(**arguments):
            if key not in page:
                raise NodenameError(f"The answer to {_ACTIONS[operation]} lists no {key}. Check the endpoint URL.")
            yield from page[key]
