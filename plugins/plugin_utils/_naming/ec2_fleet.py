"""Take the names of a whole play from the EC2 API, with one batch for each region."""

from __future__ import annotations

from typing import Iterable

from ...module_utils._aws.ec2_api import describe
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.names import Ec2Names, is_region
from .._model.host import Host


def region_of(host: Host) -> str:
    """The region of the host's metadata, else of its `placement`, else nodename_aws_region, which may be empty.

    amazon.aws makes placement.region by cutting a letter off the zone, so in a Local or Wavelength Zone it is none.
    """
    found = filter(is_region, (host.ec2.get("region"), host.known.get("region")))
    return str(next(found, None) or host.settings.aws_region)


def _account(host: Host) -> tuple[str, str, str] | None:
    settings = host.settings
    if not (settings.ec2 and settings.ec2_api and host.instance_id):
        return None
    return region_of(host), settings.aws_profile, settings.ec2_endpoint_url


def _needs_dhcp(host: Host) -> bool:
    return not host.ec2 and host.settings.named_strategy == "local_hostname"


def _take(host: Host, answer: Ec2Names | None) -> None:
    host.known["state"] = str(answer["state"]) if answer else "unknown to EC2"
    if answer is None:
        host.known["ec2_error"] = (
            f"the EC2 API does not know {host.instance_id}. Check the id, nodename_aws_region and nodename_aws_profile."
        )
    elif not answer["private_dns_name"]:
        host.known["ec2_error"] = (
            f"the EC2 API gives {host.instance_id} ({answer['state']}) no valid PrivateDnsName. Wait until it runs."
        )
    elif host.ec2:
        host.ec2["private_dns_name"] = answer["private_dns_name"]
    else:
        host.known["ec2"] = answer


def ask(hosts: Iterable[Host]) -> None:
    """Adds the answer, or the reason why there is none, to each host that has nodename_ec2_api set."""
    batches: dict[tuple[str, str, str], list[tuple[Host, bool]]] = {}
    for host in hosts:
        try:
            if account := _account(host):
                batches.setdefault(account, []).append((host, _needs_dhcp(host)))
        except NodenameError as error:
            host.known["ec2_error"] = str(error)
    for (region, profile, endpoint), batch in batches.items():
        ids = [str(host.instance_id) for host, _ in batch]
        try:
            found = describe(ids, None, region, profile, endpoint, dhcp=any(dhcp for _, dhcp in batch))["instances"]
        except NodenameError as error:
            for host, _ in batch:
                host.known["ec2_error"] = str(error)
        else:
            for host, _ in batch:
                _take(host, found.get(str(host.instance_id)))
