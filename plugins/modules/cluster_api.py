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
extends_documentation_fragment: nodename.kube.internal
options:
  operation: {description: What to do., type: str, required: true}
  params: {description: The operation's parameters., type: dict, default: {}}
  secrets: {description: Parameters that must not be logged., type: dict, default: {}}
  bin_dir: {description: Where to look for programs first., type: str, default: ""}
  kubeconfigs: {description: Kubeconfigs. The first that exists is used., type: list, elements: str, required: true}
  cluster: {description: The id of the only cluster that may be touched., type: str, default: ""}
  retry_seconds: {description: Seconds to wait for an API that does not answer., type: int, default: 0}
"""

EXAMPLES = r"""
- name: Use the API through a playbook
  ansible.builtin.import_playbook: nodename.kube.drain
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.errors import NodenameError
from ..module_utils._core.interrupt import until_hang_up
from ..module_utils._kube.identity import require_cluster
from ..module_utils._kube.operations import OPERATION_SPEC, NoKubeconfig, on_host, perform


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **OPERATION_SPEC,
            "kubeconfigs": {"type": "list", "elements": "str", "required": True},
            "cluster": {"type": "str", "default": ""},
            "retry_seconds": {"type": "int", "default": 0},
        },
        supports_check_mode=True,
    )
    params = module.params
    try:
        kubectl = on_host(params["kubeconfigs"], params["bin_dir"], params["retry_seconds"])
        with kubectl, until_hang_up():
            require_cluster(kubectl, params["cluster"])
            result = perform(kubectl, params["operation"], {**params["params"], **params["secrets"]})
    except NodenameError as error:
        module.fail_json(msg=str(error), no_kubeconfig=isinstance(error, NoKubeconfig))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
