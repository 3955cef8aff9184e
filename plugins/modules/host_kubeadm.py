#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Run kubeadm on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_kubeadm
short_description: Run kubeadm on a host (internal)
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Initialises, joins, upgrades or resets a host, shares certificates or the admin kubeconfig, or works on etcd.
extends_documentation_fragment: nodename.kube.internal
options:
  operation: {description: What to do., type: str, required: true}
  params: {description: The operation's parameters., type: dict, default: {}}
  secrets: {description: Parameters that must not be logged., type: dict, default: {}}
  bin_dir: {description: Where to look for programs first., type: str, default: ""}
  lock: {description: The run that takes the host's lock., type: dict}
"""

EXAMPLES = r"""
- name: Run kubeadm through a playbook
  ansible.builtin.import_playbook: nodename.kube.install
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core import paths
from ..module_utils._core.errors import NodenameError
from ..module_utils._core.interrupt import until_hang_up
from ..module_utils._core.results import Result
from ..module_utils._host.disk import Disk
from ..module_utils._host.lock import Busy, Request, serving, working
from ..module_utils._host.writer import current_text
from ..module_utils._kube.operations import OPERATION_SPEC
from ..module_utils._kubeadm import backup, etcd
from ..module_utils._kubeadm.kubeadm import Kubeadm


def perform(operation: str, params: dict[str, Any], bin_dir: str, lock: Request, check: bool) -> Result:
    """A control plane that only serves the run of another host takes no lock."""
    if operation == "remove_etcd_member":
        with until_hang_up():
            return etcd.remove_member(**{**params, "check": params["check"] or check})
    if operation == "list_etcd_members":
        with until_hang_up():
            return etcd.list_members()
    if operation == "read_admin_kubeconfig":
        return {"text": current_text(Disk(), paths.ADMIN_KUBECONFIG) or ""}
    if check:
        return {"changed": True}
    if operation == "save_etcd_snapshot":
        with until_hang_up():
            return backup.save(**params)
    if operation == "upload_certificates":
        with serving(Disk()) as descriptor:
            return Kubeadm(descriptor, bin_dir).upload_certificates(**params)
    with working(Disk(), lock) as descriptor:
        return dict(getattr(Kubeadm(descriptor, bin_dir), operation)(**params))


def main() -> None:
    module = AnsibleModule(argument_spec={**OPERATION_SPEC, "lock": {"type": "dict"}}, supports_check_mode=True)
    params = module.params
    given = {**params["params"], **params["secrets"]}
    try:
        result = perform(params["operation"], given, params["bin_dir"], params["lock"], module.check_mode)
    except Busy as busy:
        result = {"busy": busy.holder}
    except (NodenameError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
