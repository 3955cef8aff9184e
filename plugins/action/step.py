# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the step that a role's task names."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible.action import StepAction
from ..plugin_utils._workflows.base.context import Step
from ..plugin_utils._workflows.configure.workflow import kube_proxy, kubeadm, kubelet, repair_cluster, validate_kubeadm
from ..plugin_utils._workflows.drain import workflow
from ..plugin_utils._workflows.install.workflow import (
    check_programs,
    drain_half_joined,
    drop_markers,
    init,
    issue_token,
    join,
    manifests,
    plan_programs,
    remove_etcd_member,
    revoke_token,
    wait_for_node,
)
from ..plugin_utils._workflows.rename.workflow import (
    call_off,
    check_rename,
    describe_node,
    drain_old,
    drop_record,
    leave,
    put_back,
    replace_node,
    restore_node,
    save_record,
    stash,
    verify_name,
)
from ..plugin_utils._workflows.resolve import decide as decide_module
from ..plugin_utils._workflows.resolve import locks
from ..plugin_utils._workflows.resolve.gather import inspect, read_cluster, routes
from ..plugin_utils._workflows.resolve.report import audit, report_names
from ..plugin_utils._workflows.upgrade import workflow as workflow_module

# These speak for many hosts, so their messages name the hosts themselves.
_FLEET_STEPS = (
    *(routes, read_cluster, decide_module.decide, report_names, audit, repair_cluster),
    *(manifests, workflow.list_targets, workflow.match_targets, workflow.act_on_targets, workflow_module.plan_pause),
)
_HOST_STEPS = (
    *(inspect, decide_module.adopt, kubelet, validate_kubeadm, kubeadm, kube_proxy),
    *(plan_programs, check_programs, init, remove_etcd_member, issue_token),
    *(join, revoke_token, wait_for_node, workflow_module.mark_upgrade, workflow_module.upgrade),
    *(workflow.drain_host, workflow.wait_for_host, workflow.uncordon_host, check_rename, describe_node),
    *(save_record, drop_record, drain_old, leave, replace_node, put_back),
    *(restore_node, verify_name, stash, call_off, drain_half_joined),
    *(locks.lock_host, locks.unlock_host, locks.lock_control_planes, locks.unlock_control_planes, drop_markers),
)
STEPS = {function.__name__: function for function in (*_FLEET_STEPS, *_HOST_STEPS)}


class ActionModule(StepAction):
    _VALID_ARGS = frozenset(("do", "target"))

    def perform(self, step: Step) -> dict[str, Any]:
        return STEPS[step.args["do"]](step)

    def about(self, step: Step) -> str:
        return "" if STEPS[step.args["do"]] in _FLEET_STEPS else f"{step.name}: "
