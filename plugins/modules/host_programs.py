#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Look for Kubernetes' programs, or install them."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_programs
short_description: Look for Kubernetes' programs, or install them (internal)
version_added: 1.1.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Asks the download site or the package repository for a version, and installs it as binaries or with apt or dnf.
extends_documentation_fragment: [nodename.kube.internal, nodename.kube.internal.call]
"""

EXAMPLES = r"""
- name: Look for the programs through a playbook
  ansible.builtin.import_playbook: nodename.kube.upgrade
"""

RETURN = r"""
value: {description: What the function has returned., returned: success, type: raw}
"""

from typing import IO, cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.startup import speed_up

if __name__ == "__main__":
    speed_up()

from ansible.module_utils.urls import open_url

from ..module_utils._host.serve import CALL_SPEC, perform, serve
from ..module_utils._kubeadm import installation, origins

# Ansible sends a module only the files that it imports.
SERVED = (installation, origins)


def opener(url: str, method: str, timeout: int) -> IO[bytes]:
    """The client of get_url, with its proxies, certificates and credentials."""
    return cast(IO[bytes], open_url(url, method=method, timeout=timeout, http_agent="ansible-httpget"))


def main() -> None:
    module = AnsibleModule(argument_spec=CALL_SPEC, supports_check_mode=True)
    result = serve(module.params, lambda held: perform(module.params, opener))
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
