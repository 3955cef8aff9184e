"""RKE2, which reads its settings as k3s does, but may take its name from EC2's metadata whatever they say."""

from __future__ import annotations

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._systemd.units import Given, Service
from .._model.host import Host
from .base import Claim, RequiredName
from .k3s import K3s
from .k3s_config import NextStart


def _from_metadata(start: NextStart) -> Given | None:
    """The setting that makes RKE2 take the metadata's hostname, if any."""
    provider = start.last("cloud-provider-name")
    if provider and provider.value == "aws":
        return provider
    return start.switched_on("node-name-from-cloud-provider-metadata")


def _place(given: Given) -> str:
    return f"{given.name} ({given.variable}) in {given.file}" if given.variable else f"{given.name} in {given.file}"


def _remedy(given: Given) -> str:
    external = ", or set it to external" if given.value == "aws" else ""
    return f"Remove {_place(given)}{external}."


class Rke2(K3s):
    name = "rke2"
    uninstall = "rke2-uninstall.sh"

    def given_name(self, host: Host, start: NextStart) -> Claim:
        """RKE2 does not split a hostname with several domains."""
        given = _from_metadata(start)
        if not given:
            return super().given_name(host, start)
        source = f"the metadata's local-hostname, which {_place(given)} asks for"
        # The EC2 API's answer has a state. It tells that hostname only together with the DHCP options.
        hostname = host.ec2.get("raw") if "state" not in host.ec2 or "dhcp_domains" in host.ec2 else None
        if not hostname:
            raise NodenameError(
                f"its name comes from {source}, but the metadata was not read. For this host, set nodename_ec2 to "
                "true and nodename_ec2_api to false."
            )
        return Claim("kubelet", hostname.strip().lower(), source)

    def required_name(self, host: Host, service: Service) -> RequiredName | None:
        start = self.start(host)
        given = _from_metadata(start)
        if not given:
            return None
        claim = self.node_name(host, start)
        # The refusal is a format string.
        taken = f"rke2 registers as {shown(claim.name)}, from {claim.source}".replace("{", "{{").replace("}", "}}")
        remedy = _remedy(given).replace("{", "{{").replace("}", "}}")
        refusal = f"{taken}, and not as {{}}. {remedy} Or, with one DHCP domain, use the strategy local_hostname."
        return RequiredName(claim.name, claim.source, refusal, "")

    def name_remedy(self, start: NextStart) -> str:
        given = _from_metadata(start)
        return _remedy(given) if given else super().name_remedy(start)
