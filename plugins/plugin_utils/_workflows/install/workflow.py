"""Steps that bring the programs, start a cluster and join it."""

from __future__ import annotations

import secrets
import string
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.secrets import hidden
from ..._components import kubeadm_config, kubeadm_plan, programs_plan
from ..._components.kubeadm_config import Discovery
from ..._edit import yaml_files
from ..._model.values import plain
from ..._naming.ownership import machine_of
from ..base.context import Step
from ..configure.configure_plan import resumes_init
from ..configure.workflow import write_files
from ..drain import drain_plan
from . import install_plan

MAX_MANIFEST_BYTES = 16 * 1024 * 1024


def plan_programs(step: Step) -> dict[str, Any]:
    plan = step.decision.plan
    return {**programs_plan.plan(step.host, plan["version"], plan["source"]), "check": step.check}


def check_programs(step: Step) -> dict[str, Any]:
    """`target` lists the programs that were just installed."""
    version, tools = step.decision.plan["version"], str(step.args["target"]).split()
    if step.check:
        return {}
    if lacking := programs_plan.lacking(step.host, version, tools):
        raise NodenameError(f"after installing {version}, {lacking}. Remove the copies that hide the new programs.")
    return write_files(step, programs_plan.units(step.host) if "kubelet" in tools else {})


def init(step: Step) -> dict[str, Any]:
    if step.check:
        return {"changed": True}
    host, decision = step.host, step.decision
    resume = resumes_init(host)
    return step.kubeadm("init", {"config": kubeadm_plan.init_text(host, decision, decision.plan["version"], resume)})


def _still_half_joined(step: Step) -> bool:
    """The plan was made before the host was locked."""
    return step.host.has(paths.JOIN_PENDING) or step.decision.plan.get("renaming", False)


def drain_half_joined(step: Step) -> dict[str, Any]:
    """The join starts over with a reset, and the Node may have been given pods meanwhile."""
    if not _still_half_joined(step):
        return {}
    params = {"names": [step.decision.name], "owner": install_plan.OWNER, "check": step.check, "undo": True}
    result = step.api(step.decision.plan["route"], "drain", {**params, **drain_plan.options(step.settings)})
    return {"changed": result["changed"]}


def drop_markers(step: Step) -> dict[str, Any]:
    step.change_host("host_files", remove=[paths.INIT_PENDING, paths.JOIN_PENDING])
    return {"changed": True}


def remove_etcd_member(step: Step) -> dict[str, Any]:
    if not _still_half_joined(step):
        return {}
    member = step.decision.plan["member"]
    return {"changed": True} if step.check else step.serve("remove_etcd_member", check=False, **member)


def _word(length: int) -> str:
    """It ends in a digit, by which logs tell a token from a hostname."""
    alphabet = string.ascii_lowercase + string.digits
    return "".join(secrets.choice(alphabet) for _ in range(length - 1)) + secrets.choice(string.digits)


def _issue(step: Step) -> dict[str, Any]:
    found, route = kubeadm_plan.given_discovery(step.host), step.decision.plan["route"]
    # A rename must not depend on a token that may have expired since the install.
    own = not found.token or (route is not None and step.decision.plan.get("renaming", False))
    if step.host.control_plane and route:
        found = found._replace(certificate_key=secrets.token_hex(32))
        step.serve("upload_certificates", {"key": found.certificate_key})
    if own:
        token = f"{_word(6)}.{_word(16)}"
        created = step.api(route, "create_token", {}, {"token": token})
        found = found._replace(endpoint=found.endpoint or created["endpoint"], token=token, hashes=[created["hash"]])
    return {"discovery": list(found), "own": own, "changed": own}


def issue_token(step: Step) -> dict[str, Any]:
    """The task hides its result, so an error is handed to the join, which shows it."""
    try:
        return {"changed": True} if step.check else _issue(step)
    except (NodenameError, AnsibleError) as error:
        return {"error": hidden(str(error))}


def runtime_socket(step: Step) -> str:
    given = kubeadm_config.overrides(step.settings).get("JoinConfiguration", {})
    settings = kubeadm_config.merge(step.decision.plan.get("join_settings", {}), given)
    return str(yaml_files.dig(settings, "nodeRegistration", "criSocket") or "")


def join(step: Step) -> dict[str, Any]:
    issued, host, decision = step.task_vars["__install_token"], step.host, step.decision
    if "error" in issued:
        raise NodenameError(f"cannot get a token to join with: {issued['error']}")
    if step.check:
        return {"changed": True}
    discovery = Discovery(*plain(issued["discovery"]))
    identity = {
        "endpoint": discovery.endpoint,
        "hashes": discovery.hashes,
        "machine": machine_of(host)._asdict(),
        "proven": decision.plan.get("renaming", False) or decision.plan["drain"],
        "drained": decision.plan["drain"],
    }
    given = {
        "config": kubeadm_plan.join_text(host, decision, decision.plan["version"], discovery),
        "token": discovery.token,
    }
    return step.kubeadm("join", given, name=decision.name, identity=identity, socket=runtime_socket(step))


def revoke_token(step: Step) -> dict[str, Any]:
    """Its result takes the token's place in the registered variable."""
    issued = step.task_vars["__install_token"]
    if issued.get("own"):
        step.api(step.decision.plan["route"], "revoke_token", {"token_id": issued["discovery"][1].partition(".")[0]})
    return {"changed": bool(issued.get("own"))}


def wait_for_node(step: Step) -> dict[str, Any]:
    """Asks as the kubelet does. `target` is `registered` or `ready`."""
    decision = step.decision
    params = {
        "name": decision.name,
        "timeout": step.settings.ready_timeout,
        "ready": step.args["target"] == "ready",
        "network_optional": decision.plan.get("network_optional", False),
    }
    if not step.check:
        step.api(step.name, "wait", params, patience=0, kubeconfig=paths.KUBELET_KUBECONFIG)
    return {}


def _manifest(entry: str) -> dict[str, str]:
    if entry.startswith(("https://", "http://")):
        return {"url": entry}
    try:
        path = Path(entry).expanduser()
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise ValueError(f"it is past the limit of {MAX_MANIFEST_BYTES // 2**20} MiB")
        return {"text": path.read_text(encoding="utf-8-sig")}
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise NodenameError(f"nodename_manifests lists {shown(entry)}, which cannot be read: {reason}.") from None


def manifests(step: Step) -> dict[str, Any]:
    """With the `target` read, only makes sure that they can be applied."""
    found, route = [_manifest(entry) for entry in step.settings.manifests], step.decision.plan["route"]
    if found and route is None:
        raise NodenameError("nodename_manifests is set, but no control plane is in the inventory to apply them.")
    if not found or step.args.get("target") == "read":
        return {}
    if step.check and step.decision.plan["founding"]:
        return {"changed": True}
    return {"changed": step.api(route, "apply", {"check": step.check}, {"manifests": found})["changed"]}
