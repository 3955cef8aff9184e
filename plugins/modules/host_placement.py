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
extends_documentation_fragment: nodename.kube.internal
options:
  endpoint: {description: The URL of the metadata service., type: str, default: ""}
"""

EXAMPLES = r"""
- name: Label the Nodes through a playbook
  ansible.builtin.import_playbook: nodename.kube.install
"""

RETURN = r"""
placement: {description: The region and the zone and the instance type., returned: success, type: dict}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._aws.imds import read_placement
from ..module_utils._core.errors import NodenameError


def main() -> None:
    module = AnsibleModule(argument_spec={"endpoint": {"type": "str", "default": ""}}, supports_check_mode=True)
    try:
        placement = read_placement(module.params["endpoint"])
    except NodenameError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, placement=placement)


if __name__ == "__main__":
    main()
