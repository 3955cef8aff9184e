# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

from typing import Any, Callable

from ..module_utils._core.dns import cluster_dns
from ..plugin_utils._ansible.filters import as_filter

DOCUMENTATION = r"""
name: cluster_dns
short_description: Turn cluster DNS servers into the list that the kubelet needs
version_added: 1.0.0
description:
  - Gives distinct IPv4 and IPv6 addresses, in canonical form and in the order written.
  - Fails on anything else, such as a port, a scope or an octet with a leading zero.
author: The nodename.kube maintainers (!UNKNOWN)
positional: service_cidr
options:
  _input:
    description:
      - A string or a list of strings, at most 4096 characters in all.
      - Commas, semicolons and whitespace separate addresses. Quotes and square brackets are ignored.
    type: raw
    required: true
  service_cidr:
    description:
      - The service range. If the input is empty, the result is its network address + 10, as with kubeadm.
      - Of a dual-stack pair, the first range counts.
    type: raw
"""

EXAMPLES = r"""
# ["169.254.20.10", "10.96.0.10"]
both_servers: "{{ '169.254.20.10,10.96.0.10' | nodename.kube.cluster_dns }}"

# ["10.96.0.10"]
default_server: "{{ '' | nodename.kube.cluster_dns('10.96.0.0/12') }}"
"""

RETURN = r"""
_value:
  description: The addresses. Empty if there is neither an input nor a service range.
  type: list
  elements: str
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"cluster_dns": as_filter(cluster_dns)}
