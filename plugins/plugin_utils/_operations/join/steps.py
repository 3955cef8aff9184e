"""The steps of a join, which `install` and `rename` both use."""

from __future__ import annotations

import secrets
from typing import Any, TypedDict

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.secrets import hidden
from ....module_utils._kube import tokens
from ....module_utils._kubeadm.kubeadm import Joiner, Kubeadm
from ..._components import kubeadm_config, kubeadm_plan
from ..._components.kubeadm_config import Discovery
from ..._edit import yaml_files
from ..._engine.calls import ConnectionFailed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Variable
from ..._model.cluster import through_host
from ..._model.values import plain
from ..._naming.ownership import machine_of
from .. import etcd
from ..guard import hosts
from .join_plan import JoinPlan


class Issued(TypedDict, total=False):
    """A `Discovery`, and whether its token is the run's `own`, or else the `error`."""

    discovery: list[Any]
    own: bool
    changed: bool
    error: str


_ISSUED = Variable("__install_token", Issued)


def runtime_socket_of(context: Context) -> str:
    given = kubeadm_config.overrides(context.settings).get("JoinConfiguration", {})
    settings = kubeadm_config.merge(context.decision.join_settings, given)
    return str(yaml_files.dig(settings, "nodeRegistration", "criSocket") or "")


def remove_own_member(context: Context, check: bool = False) -> Result:
    """With `check`, only makes sure that the member can go."""
    member = context.plan(JoinPlan).member
    if member and check:
        etcd.check_member(context, member)
    return etcd.remove_member(context, context.decision.route, member) if member and not check else {}


def _issue(context: Context) -> Issued:
    found, route = kubeadm_plan.given_discovery(context.host), context.decision.route
    # A rename must not depend on a token that may have expired since the install.
    own = not found.token or (route is not None and context.plan(JoinPlan).creates_node)
    if context.host.control_plane and through_host(route):
        found = found._replace(certificate_key=secrets.token_hex(32))
        context.machine.run(Kubeadm.upload_certificates, found.certificate_key)
    if own:
        token = tokens.generate()
        created = context.api(tokens.create, token)
        found = found._replace(endpoint=found.endpoint or created["endpoint"], token=token, hashes=[created["hash"]])
    return {"discovery": list(found), "own": own, "changed": own}


@step("join.issue_token", Place.DELEGATE, Effect.CHANGES)
def issue_token(context: Context) -> Issued:
    """The task hides its result, so an error is handed to the join, which shows it."""
    try:
        return _issue(context)
    except (NodenameError, ConnectionFailed) as error:
        return {"error": hidden(str(error))}


@step("join.run", Place.HOST, Effect.CHANGES)
def run_join(context: Context) -> Result:
    issued, host, decision = context.read(_ISSUED), context.host, context.decision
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
    config = kubeadm_plan.join_text(host, decision, decision.version, discovery)
    return hosts.join(context, config, joiner, discovery.token, runtime_socket_of(context))


@step("join.revoke_token", Place.DELEGATE, Effect.SAFEGUARDS)
def revoke_token(context: Context) -> Result:
    """Its result takes the token's place in the registered variable."""
    issued = context.read(_ISSUED)
    if issued.get("own"):
        context.api(tokens.revoke, issued["discovery"][1].partition(".")[0])
    return {"changed": bool(issued.get("own"))}


@step("join.put_back", Place.HOST, Effect.CHANGES)
def put_back_files(context: Context) -> Result:
    return context.machine.change(Kubeadm.put_back)
