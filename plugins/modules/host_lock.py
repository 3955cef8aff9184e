#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Take or release a host's lock."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_lock
short_description: Take or release a host's lock (internal)
version_added: 1.1.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Names the run that holds the host, and waits for a kubeadm that an interrupted run left working.
extends_documentation_fragment: nodename.kube.internal
options:
  lock: {description: The run that takes the lock. Without it the module only waits., type: dict}
  release: {description: The id of the run whose lock to release., type: str}
"""

EXAMPLES = r"""
- name: Hold a host through a playbook
  ansible.builtin.import_playbook: nodename.kube.upgrade
"""

RETURN = r"""
busy: {description: The other run that holds the lock., returned: when there is one, type: dict}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.errors import NodenameError
from ..module_utils._host import lock
from ..module_utils._host.disk import Disk


def main() -> None:
    module = AnsibleModule(argument_spec={"lock": {"type": "dict"}, "release": {"type": "str"}})
    params, disk = module.params, Disk()
    try:
        if params["release"]:
            lock.release(disk, params["release"])
        else:
            if params["lock"]:
                lock.take(disk, params["lock"])
            with lock.serving(disk):
                pass
    except lock.Busy as busy:
        module.exit_json(changed=False, busy=busy.holder)
    except (NodenameError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False)


if __name__ == "__main__":
    main()
