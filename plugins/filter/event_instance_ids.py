# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The event_instance_ids filter."""

from __future__ import annotations

from typing import Any, Callable

from ..module_utils._aws import events
from ..plugin_utils._ansible.filters import as_filter

DOCUMENTATION = r"""
name: event_instance_ids
short_description: List the EC2 instances that an AWS event is about
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Reads the interruption warnings of spot instances and capacity reservations, rebalance recommendations, state
    changes, Auto Scaling lifecycle actions and notifications, and AWS Health's scheduled changes.
  - An instance may be named by its id or its ARN. What a scheduled change lists beside instances, such as a dedicated
    host, is passed over.
  - An Auto Scaling test notification gives an empty list, as does a failed launch that made no instance.
    Any other event, or an invalid instance id, is an error.
requirements:
  - jmespath
options:
  _input:
    description:
      - An event or a list of events, as data or JSON text.
      - It may be bare, or inside any nesting of SNS notifications, SQS messages,
        the output of C(aws sqs receive-message) and Lambda's C(Records).
      - The limits are 6,291,456 characters of text, 16 levels of wrapping and 50,000 parts.
    type: raw
    required: true
  leaving:
    description:
      - Leave out instances whose event is no reason to drain them. Those events are a launch, a termination that
        failed, a change to C(pending) or C(running), and a scheduled change that is closed or that lists the instance
        as C(RESOLVED).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Show the instances that are about to go
  ansible.builtin.debug:
    msg: "{{ lookup('ansible.builtin.file', 'event.json') | nodename.kube.event_instance_ids(leaving=true) }}"
"""

RETURN = r"""
_value:
  description: The instance ids, once each and in the order of the events.
  type: list
  elements: str
"""


def event_instance_ids(event: object, leaving: bool = False) -> list[str]:
    return events.leaving_instance_ids(event) if leaving else events.event_instance_ids(event)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"event_instance_ids": as_filter(event_instance_ids)}
