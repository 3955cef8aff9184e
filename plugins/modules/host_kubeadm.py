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
  - Initialises, joins, upgrades or resets a host, makes its certificates and files, or works on etcd.
extends_documentation_fragment: [nodename.kube.internal, nodename.kube.internal.call]
"""

EXAMPLES = r"""
- name: Run kubeadm through a playbook
  ansible.builtin.import_playbook: nodename.kube.install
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
from ..module_utils._core.remote import REMOTE
from ..module_utils._host.disk import Disk
from ..module_utils._host.lock import serving
from ..module_utils._host.serve import CALL_SPEC, perform, serve
from ..module_utils._kubeadm import backup, etcd, phases
from ..module_utils._kubeadm.kubeadm import Kubeadm

# Ansible sends a module only the files that it imports.
SERVED = (
    backup,
    etcd,
    phases,
)


def work(call: Mapping[str, Any], held: int | None) -> object:
    """kubeadm outlives a lost connection. A control plane that only serves another host's run takes no lock."""
    if REMOTE[call["operation"]].given != "self":
        with until_hang_up():
            return perform(call, Disk())
    if held is not None:
        return perform(call, Kubeadm(held, call["bin_dir"]))
    with serving(Disk()) as descriptor:
        return perform(call, Kubeadm(descriptor, call["bin_dir"]))


def main() -> None:
    module = AnsibleModule(argument_spec=CALL_SPEC, supports_check_mode=True)
    result = serve(module.params, lambda held: work(module.params, held))
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
