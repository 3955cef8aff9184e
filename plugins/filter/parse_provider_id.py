# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

from typing import Any, Callable

from ..module_utils._core.provider_id import parse_provider_id
from ..plugin_utils._ansible.filters import as_filter

DOCUMENTATION = r"""
name: parse_provider_id
short_description: Read the instance id and zone in a Node's providerID
version_added: 1.0.0
description:
  - Reads C(aws:///ZONE/ID), the same with no zone, a bare instance id, and Fargate's ids.
  - Another provider's id is not an error, but a malformed one that starts with C(aws:) is.
author: The nodename.kube maintainers (!UNKNOWN)
options:
  _input:
    description: A Node's C(spec.providerID), of at most 1024 characters. It may be empty or null.
    type: str
    required: true
"""

EXAMPLES = r"""
# "i-0aaaa1111bbbb2222"
instance_id: "{{ ('aws:///eu-west-1a/i-0aaaa1111bbbb2222' | nodename.kube.parse_provider_id).instance_id }}"
"""

RETURN = r"""
_value:
  description: The parts of the providerID.
  type: dict
  contains:
    kind:
      description: What runs the Node.
      type: str
      choices: [ec2, fargate, other, missing]
    instance_id:
      description: The instance id, or null unless the kind is V(ec2).
      type: str
    zone:
      description: The availability zone, or null if none is given.
      type: str
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"parse_provider_id": as_filter(parse_provider_id)}
