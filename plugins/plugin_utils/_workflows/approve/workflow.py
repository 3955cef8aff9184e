"""Approve the kubelets' serving requests that EC2 confirms, and say why each other one stays pending."""

from __future__ import annotations

from typing import Sequence

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.text import capped, counted
from ....module_utils._kube import signing
from ....module_utils._kube.signing import SigningRequest
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, NodeWorkflow
from ..._model import screen
from ..._operations.guard import serving, serving_rules
from ..._operations.resolve.gather import cluster_of


def _about(request: SigningRequest) -> str:
    return f"{request['name']} of {serving_rules.node_name(request) or request['user']}"


def in_words(requests: Sequence[SigningRequest], outcome: serving.Approvals, check: bool) -> str:
    approved, left = counted(len(outcome.approved), "serving request"), len(outcome.refusals)
    title = (
        f"Plan: approve {approved}, and leave {left} pending."
        if check
        else f"Summary: {approved} approved, {left} left pending."
    )
    rows = [(each["name"], serving_rules.node_name(each)) for each in requests if each["name"] in outcome.approved]
    refused = [
        f"{_about(each)} stays pending: {why}." for each in requests if (why := outcome.refusals.get(each["name"]))
    ]
    others = sum(each["signer"] != serving_rules.SERVING for each in requests)
    passed = (
        [f"Never approved here: {counted(others, 'request')} for a client's or another certificate."] if others else []
    )
    table = screen.table(("TO APPROVE" if check else "APPROVED", "NODE"), rows, "request")
    return screen.page(title, table, [*capped(refused, "pending request"), *passed])


@step("approve.run", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def approve_requests(context: Context) -> Result:
    cluster = cluster_of(context)
    api = context.api_by(cluster.route)
    requests = api(signing.pending)
    outcome = serving.approve(api, requests, cluster, context.settings, context.check)
    context.runner.show(in_words(requests, outcome, context.check))
    if outcome.errors:  # a timer must not go on approving nothing in silence
        raise NodenameError(f"{outcome.errors[0]} The requests that EC2 has to confirm stay pending.")
    done = "".join(f"approve {name}\n" for name in outcome.approved)
    return {"changed": bool(done), **({"diff": {"prepared": done}} if context.diff and done else {})}


class Approve(NodeWorkflow):
    name = "approve"
    drains = False
    api = ApiPolicy.NAMED
    cluster_parts = ("endpoint",)
