#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Run kubeadm on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_kubeadm
short_description: Run kubeadm on a host (internal)
version_added: 1.0.0
author: The nodename.kube maintainers
description:
  - Initialises, joins, upgrades or resets a host, shares certificates, or removes an etcd member.
extends_documentation_fragment: nodename.kube.internal
options:
  operation: {description: What to do., type: str, required: true}
  params: {description: The operation's parameters., type: dict, default: {}}
  secrets: {description: Parameters that must not be logged., type: dict, default: {}}
  bin_dir: {description: Where to look for programs first., type: str, default: ""}
"""

EXAMPLES = r"""
- name: Run kubeadm through a playbook
  ansible.builtin.import_playbook: nodename.kube.install
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._cluster_ops import OPERATION_SPEC
from ..module_utils._errors import NodenameError
from ..module_utils._etcd import remove_member
from ..module_utils._kubeadm import locked


def perform(operation: str, params: dict[str, Any], bin_dir: str) -> dict[str, Any]:
    if operation == "remove_etcd_member":
        return remove_member(**params)
    with locked(bin_dir) as kubeadm:
        return dict(getattr(kubeadm, operation)(**params))


def main() -> None:
    module = AnsibleModule(argument_spec=OPERATION_SPEC, supports_check_mode=True)
    params = module.params
    try:
        result = perform(params["operation"], {**params["params"], **params["secrets"]}, params["bin_dir"])
    except (NodenameError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
