# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the step that a role's task names."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import StepAction
from ..plugin_utils._steps import decide, drain, gather, install, lock, rename, report, upgrade, write
from ..plugin_utils._steps.context import Step

# These speak for many hosts, so their messages name the hosts themselves.
_FLEET_STEPS = (
    *(gather.routes, gather.read_cluster, decide.decide, report.report_names, report.audit, write.repair_cluster),
    *(install.manifests, drain.list_targets, drain.match_targets, drain.act_on_targets, upgrade.plan_pause),
)
_HOST_STEPS = (
    *(gather.inspect, decide.adopt, write.kubelet, write.validate_kubeadm, write.kubeadm, write.kube_proxy),
    *(install.plan_programs, install.check_programs, install.init, install.remove_etcd_member, install.issue_token),
    *(install.join, install.revoke_token, install.wait_for_node, upgrade.mark_upgrade, upgrade.upgrade),
    *(drain.drain_host, drain.wait_for_host, drain.uncordon_host, rename.check_rename, rename.describe_node),
    *(rename.save_record, rename.drop_record, rename.drain_old, rename.leave, rename.replace_node, rename.put_back),
    *(rename.restore_node, rename.verify_name, rename.stash, rename.call_off, install.drain_half_joined),
    *(lock.lock_host, lock.unlock_host, lock.lock_control_planes, lock.unlock_control_planes, install.drop_markers),
)
STEPS = {function.__name__: function for function in (*_FLEET_STEPS, *_HOST_STEPS)}


class ActionModule(StepAction):
    _VALID_ARGS = frozenset(("do", "target"))

    def perform(self, step: Step) -> dict[str, Any]:
        return STEPS[step.args["do"]](step)

    def about(self, step: Step) -> str:
        return "" if STEPS[step.args["do"]] in _FLEET_STEPS else f"{step.name}: "
