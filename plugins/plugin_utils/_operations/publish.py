"""Keep a token that is fit for joining in the SSM parameter."""

from __future__ import annotations

import contextlib
import time

from ...module_utils._aws.ssm import Parameter
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._kube import tokens
from .._boot import parameter
from .._boot.parameter import Invitation
from .._engine.calls import ClusterCalls
from .._engine.context import Context
from .._engine.output import diff
from .._model.settings import Settings

_DEFAULT_KEY = "alias/aws/ssm"


def _held(text: str | None, name: str) -> Invitation | None:
    """Any other text is taken for a placeholder, such as Terraform needs to create a parameter."""
    try:
        return parameter.parse(text or "", name)
    except parameter.NewerSchema:
        raise
    except NodenameError:
        return None


def _present_key(stored: Parameter, settings: Settings) -> str:
    try:
        return stored.key()
    except NodenameError as error:
        if settings.join_kms_key:
            return settings.join_kms_key
        raise NodenameError(f"{error} Or name the parameter's key with nodename_join_kms_key.") from None


def serves(held: Invitation, wanted: Invitation, ttl: int) -> bool:
    """Whether it has half its life left, and leads where a new one would."""
    same = held._replace(token=wanted.token, expires=wanted.expires) == wanted
    return same and 0 <= wanted.expires - held.expires < ttl / 2


def _described(invitation: Invitation | None) -> str:
    fields = {**invitation._asdict(), "expires": invitation.until} if invitation else {}
    return "".join(f"{key}: {value}\n" for key, value in fields.items() if key != "token")


def _write(api: ClusterCalls, stored: Parameter, wanted: Invitation, ttl: int, key: str) -> None:
    api(tokens.create, wanted.token, ttl, "Published for instances that join at boot")
    try:
        stored.write(wanted.dumps(), key)
    except NodenameError as error:
        with contextlib.suppress(NodenameError):  # nobody knows it, and it lapses
            api(tokens.revoke, wanted.token_id)
        raise NodenameError(str(error).replace(wanted.token, "...")) from None


def publish(context: Context, api: ClusterCalls) -> Result:
    """The token stays inside this step."""
    settings, ttl = context.settings, context.settings.join_ttl
    if not ttl:
        raise NodenameError("nodename_join_ttl is 0. Give the token a life, such as 3h.")
    stored = parameter.located(settings)
    text = stored.read()
    held, present_key = _held(text, stored.name), "" if text is None else _present_key(stored, settings)
    key = settings.join_kms_key or present_key or _DEFAULT_KEY
    cluster, now = api(tokens.describe, held.token_id if held else ""), time.time()
    endpoint = settings.api_endpoint or cluster["endpoint"]
    made = Invitation(endpoint, cluster["hash"], tokens.generate(), now + ttl, cluster["version"])
    wanted = parameter.parse(made.dumps(), stored.name)
    if held and held.expires > now and not cluster["has_token"] and cluster["hash"] not in held.hashes:
        raise NodenameError(
            f"the parameter {stored.name} holds a live token of another cluster, at {held.endpoint}. "
            "Give this cluster another nodename_join_parameter, or delete the parameter if that one is gone."
        )
    if held and cluster["has_token"] and key == present_key and serves(held, wanted, ttl):
        context.runner.show(f"{stored.name} has a token for {held.endpoint} ({held.kube_version}) until {held.until}.")
        return {}
    if key == _DEFAULT_KEY:
        context.notes.append(
            f"{stored.name} has the account's default key, so every role that may read parameters can join as any "
            "Node. Give it a key of its own with nodename_join_kms_key."
        )
    if not context.check:
        _write(api, stored, wanted, ttl, key)
    verb = "would get" if context.check else "now has"
    context.runner.show(f"{stored.name} {verb} a token for {endpoint} ({wanted.kube_version}) until {wanted.until}.")
    return context.outcome([diff(stored.name, _described(held), _described(wanted))])
