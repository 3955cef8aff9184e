#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read all that holds a node name on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_snapshot
short_description: Read all that holds a node name on a host (internal)
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Returns the kubelet's files without their secrets, its certificate's name, its process and the EC2 metadata.
extends_documentation_fragment: nodename.kube.internal
options:
  root: {description: The folder that stands for the host's root., type: str, default: /}
  probe: {description: What the installers want read., type: dict, required: true}
  tools: {description: Programs whose versions to report., type: list, elements: str, default: []}
  bin_dir: {description: Where to look for programs first., type: str, default: ""}
  imds: {description: The options of M(nodename.kube.ec2_hostname_facts). Without them no metadata is read., type: dict}
  api_endpoint: {description: Where a host that has not joined looks for a cluster., type: str}
"""

EXAMPLES = r"""
- name: Read the host through the role
  ansible.builtin.import_role:
    name: nodename.kube.resolve
"""

RETURN = r"""
snapshot: {description: What the host holds., returned: success, type: dict}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.startup import speed_up

if __name__ == "__main__":
    speed_up()

from ..module_utils._aws.imds import read_instance
from ..module_utils._core.errors import NodenameError
from ..module_utils._host.snapshot import take


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "str", "default": "/"},
            "probe": {"type": "dict", "required": True},
            "tools": {"type": "list", "elements": "str", "default": []},
            "bin_dir": {"type": "str", "default": ""},
            "imds": {"type": "dict"},
            "api_endpoint": {"type": "str"},
        },
        supports_check_mode=True,
    )
    params = module.params
    try:
        snapshot = take(params["root"], params["probe"], params["tools"], params["bin_dir"])
    except NodenameError as error:
        module.fail_json(msg=str(error))
    try:
        snapshot["ec2"], snapshot["account"] = read_instance(**params["imds"]) if params["imds"] else (None, "")
    except NodenameError as error:
        snapshot["ec2_error"] = str(error)
    if params["api_endpoint"] and not snapshot["certificate"]:
        # A host compiles whatever is imported at each run, and few need this.
        from ..module_utils._kube.discovery import serves_a_cluster

        snapshot["endpoint_in_use"] = serves_a_cluster(params["api_endpoint"])
    module.exit_json(changed=False, snapshot=snapshot)


if __name__ == "__main__":
    main()
