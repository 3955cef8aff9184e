#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Use the Kubernetes API from a node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_api
short_description: Use the Kubernetes API from a node (internal)
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Reads or changes the cluster through the node's own kubectl.
extends_documentation_fragment: [nodename.kube.internal, nodename.kube.internal.call]
options:
  kubeconfigs: {description: Kubeconfigs. The first that exists is used., type: list, elements: str, required: true}
  cluster: {description: The id of the only cluster that may be touched., type: str, default: ""}
  retry_seconds: {description: Seconds to wait for an API that does not answer., type: int, default: 0}
"""

EXAMPLES = r"""
- name: Use the API through a playbook
  ansible.builtin.import_playbook: nodename.kube.drain
"""

RETURN = r"""
value: {description: What the function has returned., returned: success, type: raw}
"""

from typing import Any, Mapping

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.startup import speed_up

if __name__ == "__main__":
    speed_up()


from ..module_utils._core.interrupt import until_hang_up
from ..module_utils._host.serve import CALL_SPEC, perform, serve
from ..module_utils._kube.identity import require_cluster
from ..module_utils._kube.operations import on_host

SPEC = {
    **CALL_SPEC,
    "kubeconfigs": {"type": "list", "elements": "str", "required": True},
    "cluster": {"type": "str", "default": ""},
    "retry_seconds": {"type": "int", "default": 0},
}


def work(call: Mapping[str, Any]) -> object:
    with on_host(call["kubeconfigs"], call["bin_dir"], call["retry_seconds"]) as kubectl, until_hang_up():
        require_cluster(kubectl, call["cluster"])
        return perform(call, kubectl)


def main() -> None:
    module = AnsibleModule(argument_spec=SPEC, supports_check_mode=True)
    result = serve(module.params, lambda held: work(module.params))
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
