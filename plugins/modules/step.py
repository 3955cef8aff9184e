#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Run one step of the collection's roles."""

from __future__ import annotations

DOCUMENTATION = r"""
module: step
short_description: Run one step of the collection's roles (internal)
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Decides on the controller what a role's task has to do, and does only that on the host.
  - The task's other arguments are the step's own. C(docs/extending.md) tells where steps are declared.
extends_documentation_fragment: nodename.kube.internal
options:
  do: {description: The name of the step., type: str, required: true}
"""

EXAMPLES = r"""
- name: Run the steps through a role
  ansible.builtin.import_role:
    name: nodename.kube.resolve
"""
