#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Write planned files on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_files
short_description: Write planned files on a host (internal)
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Replaces files whole, unless they changed since they were read, and restores them if the kubelet then fails.
extends_documentation_fragment: [nodename.kube.internal, nodename.kube.internal.call]
"""

EXAMPLES = r"""
- name: Write the files through a role
  ansible.builtin.import_role:
    name: nodename.kube.kubelet
"""

RETURN = r"""
value: {description: What the function has returned., returned: success, type: raw}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.startup import speed_up

if __name__ == "__main__":
    speed_up()


from ..module_utils._host import kubelet_credentials, static_pods, writer
from ..module_utils._host.serve import CALL_SPEC, serve

# Ansible sends a module only the files that it imports.
SERVED = (kubelet_credentials, static_pods, writer)


def main() -> None:
    module = AnsibleModule(argument_spec=CALL_SPEC, supports_check_mode=True)
    result = serve(module.params)
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
