"""The steps of a join, which `install` and `rename` both use."""

from __future__ import annotations

import secrets

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.secrets import hidden
from ....module_utils._kube import tokens
from ....module_utils._kubeadm.kubeadm import Joiner
from ..._components import kubeadm_config, kubeadm_plan
from ..._components.kubeadm_config import Discovery
from ..._edit import yaml_files
from ..._engine.context import ConnectionFailed, Context
from ..._engine.step import Effect, Place, step
from ..._model.values import plain
from ..._naming.ownership import machine_of
from .. import etcd
from ..resolve.guarded import site
from .join_plan import JoinPlan


def runtime_socket_of(context: Context) -> str:
    given = kubeadm_config.overrides(context.settings).get("JoinConfiguration", {})
    settings = kubeadm_config.merge(context.decision.join_settings, given)
    return str(yaml_files.dig(settings, "nodeRegistration", "criSocket") or "")


def remove_own_member(context: Context, check: bool = False) -> Result:
    """With `check`, only makes sure that the member can go."""
    member = context.plan(JoinPlan).member
    if member and check:
        etcd.check_member(context, member)
    return etcd.remove_member(context, site(context, context.decision.route), member) if member and not check else {}


def _issue(context: Context) -> Result:
    found, route = kubeadm_plan.given_discovery(context.host), context.decision.route
    # A rename must not depend on a token that may have expired since the install.
    own = not found.token or (route is not None and context.plan(JoinPlan).creates_node)
    if context.host.control_plane and route:
        found = found._replace(certificate_key=secrets.token_hex(32))
        context.kubeadm("upload_certificates", {"key": found.certificate_key})
    if own:
        token = tokens.generate()
        created = context.api("create_token", {"token": token})
        found = found._replace(endpoint=found.endpoint or created["endpoint"], token=token, hashes=[created["hash"]])
    return {"discovery": list(found), "own": own, "changed": own}


@step("join.issue_token", Place.DELEGATE, Effect.CHANGES)
def issue_token(context: Context) -> Result:
    """The task hides its result, so an error is handed to the join, which shows it."""
    try:
        return _issue(context)
    except (NodenameError, ConnectionFailed) as error:
        return {"error": hidden(str(error))}


@step("join.run", Place.HOST, Effect.CHANGES)
def run_join(context: Context) -> Result:
    issued, host, decision = context.task_vars["__install_token"], context.host, context.decision
    if "error" in issued:
        raise NodenameError(f"cannot get a token to join with: {issued['error']}")
    discovery, plan = Discovery(*plain(issued["discovery"])), context.plan(JoinPlan)
    joiner = Joiner(
        endpoint=discovery.endpoint,
        hashes=list(discovery.hashes),
        machine=machine_of(host)._asdict(),
        proven=plan.creates_node or plan.drain,
        drained=plan.drain,
    )
    given = {"config": kubeadm_plan.join_text(host, decision, decision.version, discovery), "token": discovery.token}
    return context.kubeadm("join", given, name=decision.name, joiner=joiner, socket=runtime_socket_of(context))


@step("join.revoke_token", Place.DELEGATE, Effect.ACCOMPANIES)
def revoke_token(context: Context) -> Result:
    """Its result takes the token's place in the registered variable."""
    issued = context.task_vars["__install_token"]
    if issued.get("own"):
        context.api("revoke_token", token_id=issued["discovery"][1].partition(".")[0])
    return {"changed": bool(issued.get("own"))}


@step("join.put_back", Place.HOST, Effect.CHANGES)
def put_back_files(context: Context) -> Result:
    return context.kubeadm("put_back")
