#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stop or start an agent of k3s or RKE2."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_agent
short_description: Stop or start an agent of k3s or RKE2 (internal)
version_added: 1.1.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Takes the agent out of its cluster for a rename or for good, or starts it again.
extends_documentation_fragment: [nodename.kube.internal, nodename.kube.internal.call]
"""

EXAMPLES = r"""
- name: Restart an agent under another name through a playbook
  ansible.builtin.import_playbook: nodename.kube.rename
"""

RETURN = r"""
value: {description: What the function has returned., returned: success, type: raw}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.startup import speed_up

if __name__ == "__main__":
    speed_up()


from ..module_utils._host import agent
from ..module_utils._host.serve import CALL_SPEC, serve

# Ansible sends a module only the files that it imports.
SERVED = (agent,)


def main() -> None:
    module = AnsibleModule(argument_spec=CALL_SPEC, supports_check_mode=True)
    result = serve(module.params)
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
