#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read an instance's region, zone and type."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_placement
short_description: Read an instance's region, zone and type (internal)
version_added: 1.1.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Asks the metadata service for what a cloud controller would label the Node with.
extends_documentation_fragment: [nodename.kube.internal, nodename.kube.internal.call]
"""

EXAMPLES = r"""
- name: Label the Nodes through a playbook
  ansible.builtin.import_playbook: nodename.kube.install
"""

RETURN = r"""
value: {description: What the function has returned., returned: success, type: raw}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.startup import speed_up

if __name__ == "__main__":
    speed_up()


from ..module_utils._aws import imds
from ..module_utils._host.serve import CALL_SPEC, serve
from ..module_utils._kube import discovery

# Ansible sends a module only the files that it imports.
SERVED = (
    imds,
    discovery,
)


def main() -> None:
    module = AnsibleModule(argument_spec=CALL_SPEC, supports_check_mode=True)
    result = serve(module.params)
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
