#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Find out whether a host can get Kubernetes' programs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_programs
short_description: Find out whether a host can get Kubernetes' programs (internal)
version_added: 1.1.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Asks the download site, or reads the package repository's index. It downloads no program and writes nothing.
extends_documentation_fragment: nodename.kube.internal
options:
  url: {description: The folder of the binaries or the repository. It may hold a password., type: str, required: true}
  wanted: {description: Which programs are needed and how they are installed., type: dict, required: true}
"""

EXAMPLES = r"""
- name: Look for the programs through a playbook
  ansible.builtin.import_playbook: nodename.kube.upgrade
"""

RETURN = r"""
missing: {description: Why the programs cannot be had. It is empty if they can., returned: success, type: str}
unchecked: {description: Why only the package manager can tell. It is mostly empty., returned: success, type: str}
"""

from typing import IO, cast

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.urls import open_url

from ..module_utils._host.disk import Disk
from ..module_utils._kubeadm.origins import Origin, look

TIMEOUT = 20


def opener(url: str, method: str) -> IO[bytes]:
    """The client of get_url, which makes the real download: the same proxies, certificates and credentials."""
    return cast(IO[bytes], open_url(url, method=method, timeout=TIMEOUT, http_agent="ansible-httpget"))


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "url": {"type": "str", "required": True, "no_log": True},
            "wanted": {"type": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    origin = cast(Origin, {**module.params["wanted"], "url": module.params["url"]})
    module.exit_json(changed=False, **look(origin, opener, Disk()))


if __name__ == "__main__":
    main()
