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
extends_documentation_fragment: nodename.kube.internal
options:
  operation: {description: What to do., type: str, required: true, choices: [leave, start, retire]}
  params: {description: The operation's parameters., type: dict, required: true}
  lock: {description: The run that takes the host's lock., type: dict, required: true}
"""

EXAMPLES = r"""
- name: Restart an agent under another name through a playbook
  ansible.builtin.import_playbook: nodename.kube.rename
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.errors import NodenameError
from ..module_utils._host import agent
from ..module_utils._host.disk import Disk
from ..module_utils._host.lock import Busy, working


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "operation": {"type": "str", "required": True, "choices": ["leave", "start", "retire"]},
            "params": {"type": "dict", "required": True},
            "lock": {"type": "dict", "required": True},
        }
    )
    params = module.params
    try:
        with working(Disk(), params["lock"]):
            result = getattr(agent, params["operation"])(Disk(), **params["params"])
    except Busy as busy:
        result = {"busy": busy.holder}
    except (NodenameError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
