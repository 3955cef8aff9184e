#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Prepare a host for being made into an image."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_image
short_description: Prepare a host for being made into an image (internal)
version_added: 2.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Installs nodename-boot, and wipes the host's identity.
extends_documentation_fragment: [nodename.kube.internal, nodename.kube.internal.call]
"""

EXAMPLES = r"""
- name: Prepare an image through a playbook
  ansible.builtin.import_playbook: nodename.kube.image
"""

RETURN = r"""
value: {description: What the function has returned., returned: success, type: raw}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.startup import speed_up

if __name__ == "__main__":
    speed_up()


from ..module_utils._host import image
from ..module_utils._host.serve import CALL_SPEC, serve

# Ansible sends a module only the files that it imports.
SERVED = (image,)


def main() -> None:
    module = AnsibleModule(argument_spec=CALL_SPEC, supports_check_mode=True)
    result = serve(module.params)
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
