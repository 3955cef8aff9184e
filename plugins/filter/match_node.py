# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The match_node filter."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Callable

from ..module_utils._core.errors import NodenameError, shown
from ..module_utils._kube.match import Match, NodeIndex
from ..module_utils._kube.nodes import summarise
from ..plugin_utils._ansible.filters import as_filter

DOCUMENTATION = r"""
name: match_node
short_description: Find the one Kubernetes Node that an identifier means
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Tries these rungs in order. The instance id in C(spec.providerID), or the whole providerID (V(provider_id));
    the instance id as the first label of the Node's name (V(instance_id)); the whole name (V(name));
    an InternalIP (V(address)); a whole Hostname or InternalDNS address or hostname label (V(alias));
    the identifier or the Node's name being whole leading labels of the other (V(prefix));
    the same first label (V(short_name)).
  - The first rung with a hit decides, and later rungs may only narrow several hits. It is an error if several
    are left, if there is none, or if the Node belongs to another instance.
  - Case and a final dot do not matter. An IP address is never shortened.
  - Each call reads all the Nodes. For many identifiers use M(nodename.kube.node_info), which reads them once.
positional: nodes
options:
  _input:
    description:
      - A name, a hostname with several domains, an instance id, a providerID or an IP address,
        of at most 1024 characters.
      - Or a mapping that describes one machine with any of C(instance_id), C(names), C(addresses) and C(exact_name).
        With C(exact_name) only the Node of that name matches, and C(instance_id) is only checked against it.
    type: raw
    required: true
  nodes:
    description: Node objects as the API gives them, in a list or in the C(items) of a List object.
    type: raw
    required: true
"""

EXAMPLES = r"""
- name: List the Nodes
  ansible.builtin.command: kubectl get nodes --output json
  register: listed
  changed_when: false

- name: Show the Node of an instance
  ansible.builtin.debug:
    msg: "{{ 'i-0aaaa1111bbbb2222' | nodename.kube.match_node(listed.stdout | from_json) }}"
"""

RETURN = r"""
_value:
  description: The match.
  type: dict
  contains:
    name:
      description: The Node's name.
      type: str
    matched_by:
      description: The first rung with a hit.
      type: str
    hostname_label:
      description: The Node's C(kubernetes.io/hostname) label, or null.
      type: str
"""


def match_node(identifier: object, nodes: object) -> Match:
    items = nodes.get("items") if isinstance(nodes, Mapping) else nodes
    if isinstance(items, (str, Mapping)) or not isinstance(items, Iterable):
        raise NodenameError(
            f"{shown(nodes)} is not a list of Nodes. Give a list, or a List object with items; "
            "pass JSON text through from_json first."
        )
    digests = [summarise(item) for item in items]
    if digests and not any(node["name"] for node in digests):
        raise NodenameError("None of the Nodes has a metadata.name. Give Node objects as the API returns them.")
    return NodeIndex(digests).match(identifier)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"match_node": as_filter(match_node)}
