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
extends_documentation_fragment: nodename.kube.internal
options:
  root: {description: The folder that stands for the host's root., type: str, default: /}
  files:
    description: The files to write.
    type: list
    elements: dict
    default: []
    suboptions:
      path: {description: The path below the root., type: str, required: true}
      digest: {description: The SHA-256 of the content that was read. Unset for a new file., type: str}
      mode: {description: The permissions. Unset keeps them., type: int}
  texts: {description: The new content by path., type: dict, default: {}}
  remove: {description: Files to delete., type: list, elements: str, default: []}
  restart: {description: The service to restart. That is kube-proxy or the one that runs the kubelet., type: str}
  healthz_port: {description: The kubelet's health port or 0., type: int, default: 0}
  timeout: {description: Seconds for the kubelet to come back., type: int, default: 60}
  validate: {description: A configuration for C(kubeadm config validate)., type: str}
  version: {description: The Kubernetes version that O(validate) is for., type: str, default: ""}
  bin_dir: {description: Where to look for kubeadm first., type: str, default: ""}
  lock: {description: The run that takes the host's lock. A folder has none., type: dict}
"""

EXAMPLES = r"""
- name: Write the files through a role
  ansible.builtin.import_role:
    name: nodename.kube.kubelet
"""

RETURN = r"""
notes: {description: Warnings for the user., returned: success, type: list, elements: str}
"""

import contextlib
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.errors import NodenameError
from ..module_utils._host import writer
from ..module_utils._host.disk import Disk
from ..module_utils._host.lock import Busy, working
from ..module_utils._host.tools import find_program


def write(params: dict[str, Any]) -> None:
    disk = Disk(params["root"])
    new, old = writer.prepare(disk, params["files"], params["texts"])
    if params["restart"] not in (None, "kube-proxy"):
        writer.write_and_restart(disk, new, old, params["healthz_port"], params["timeout"], params["restart"])
        return
    disk.write(new, {file["path"]: file["mode"] for file in params["files"] if file["mode"] is not None})
    for path in params["remove"]:
        disk.remove(path)
    if params["restart"]:
        writer.restart_if_running(params["restart"])


def main() -> None:
    file_options = {
        "path": {"type": "str", "required": True},
        "digest": {"type": "str"},
        "mode": {"type": "int"},
    }
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "str", "default": "/"},
            "files": {"type": "list", "elements": "dict", "default": [], "options": file_options},
            # Ansible keeps a whole option out of the host's log, but not a suboption of several lines.
            "texts": {"type": "dict", "default": {}, "no_log": True},
            "remove": {"type": "list", "elements": "str", "default": []},
            "restart": {"type": "str"},
            "healthz_port": {"type": "int", "default": 0},
            "timeout": {"type": "int", "default": 60},
            "validate": {"type": "str", "no_log": True},
            "version": {"type": "str", "default": ""},
            "bin_dir": {"type": "str", "default": ""},
            "lock": {"type": "dict"},
        },
        supports_check_mode=True,
    )
    params = module.params
    changed = bool(params["files"] or params["remove"] or params["restart"])
    try:
        kubeadm = params["validate"] and find_program("kubeadm", params["bin_dir"], params["root"])
        notes = writer.validate_kubeadm(kubeadm, params["validate"], params["version"]) if kubeadm else []
        if changed and not module.check_mode:
            with working(Disk(), params["lock"]) if params["lock"] else contextlib.nullcontext():
                write(params)
    except Busy as busy:
        module.exit_json(busy=busy.holder)
    except NodenameError as error:
        module.fail_json(msg=str(error))
    except OSError as error:
        module.fail_json(msg=f"cannot use the disk: {error}. Make room or make it writable, then run again.")
    module.exit_json(changed=changed, notes=notes)


if __name__ == "__main__":
    main()
