# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The explain_package_failure filter."""

from __future__ import annotations

from typing import Any, Callable

from ..plugin_utils._ansible.filters import as_filter
from ..plugin_utils._components.programs_plan import explain_failure

DOCUMENTATION = r"""
name: explain_package_failure
short_description: Say why Kubernetes' packages were not installed (internal)
version_added: 1.1.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Recognises an expired signing key and gives the remedy. Any other failure is passed on, without secrets.
notes:
  - Only this collection's roles call this filter. Its options and result may change in any release.
positional: way, repository, own_sources
options:
  _input:
    description: What the package manager said.
    type: str
    required: true
  way:
    description: The package manager.
    type: str
    choices: [apt, dnf]
    required: true
  repository:
    description: The URL of the minor version's repository.
    type: str
    required: true
  own_sources:
    description: The user's own apt source files that list the repository.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Say why the packages were not installed
  ansible.builtin.fail:
    msg: "{{ ansible_failed_result.msg | nodename.kube.explain_package_failure('dnf', repository) }}"
"""

RETURN = r"""
_value:
  description: The message.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"explain_package_failure": as_filter(explain_failure)}
