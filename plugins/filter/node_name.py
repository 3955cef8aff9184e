# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

from typing import Any, Callable

from ..module_utils._core.names import node_name
from ..plugin_utils._ansible.filters import as_filter

DOCUMENTATION = r"""
name: node_name
short_description: Turn a hostname into a valid Kubernetes node name
version_added: 1.0.0
description:
  - Takes the first name of the input, trims it, lower-cases it and drops a final dot.
  - Fails unless the result is an RFC 1123 subdomain of at most 63 characters.
  - Also fails for a name of the loopback address under any domain, such as C(localhost.localdomain), C(localhost6)
    or C(ip6-localhost).
    It never shortens a name or replaces characters.
author: The nodename.kube maintainers (!UNKNOWN)
options:
  _input:
    description: A hostname, which further domains may follow. A whole number counts as its digits.
    type: raw
    required: true
"""

EXAMPLES = r"""
# "ip-10-0-0-5.a.example"
kube_node_name: "{{ 'IP-10-0-0-5.A.example. b.example' | nodename.kube.node_name }}"
"""

RETURN = r"""
_value:
  description: The node name.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"node_name": as_filter(node_name)}
