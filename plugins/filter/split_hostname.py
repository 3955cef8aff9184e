# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

from typing import Any, Callable

from ..module_utils._core.names import split_hostname
from ..plugin_utils._ansible.filters import as_filter

DOCUMENTATION = r"""
name: split_hostname
short_description: Take apart a hostname that lists several domains
version_added: 1.0.0
description:
  - Under several DHCP domains, EC2 reports one hostname followed by bare domains. This filter separates them.
  - Names are lower-cased and lose a final dot. They are not validated, and an IPv4 address is never shortened.
author: The nodename.kube maintainers (!UNKNOWN)
options:
  _input:
    description:
      - A hostname and any further domains, separated by whitespace, commas or C(\\032).
      - At most 4096 characters.
    type: str
    required: true
"""

EXAMPLES = r"""
# ["ip-10-0-0-5.a.example", "ip-10-0-0-5.b.example"]
host_names: "{{ ('ip-10-0-0-5.a.example b.example' | nodename.kube.split_hostname).names }}"
"""

RETURN = r"""
_value:
  description: The parts of the hostname.
  type: dict
  contains:
    hostname:
      description: The first name.
      type: str
    short:
      description: The host's own label.
      type: str
    domains:
      description: The distinct domains, in order.
      type: list
      elements: str
    names:
      description: The hostname, then the host's label under each further domain.
      type: list
      elements: str
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"split_hostname": as_filter(split_hostname)}
