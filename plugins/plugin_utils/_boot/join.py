"""`nodename-boot join`: one attempt to join as a worker, which picks up after any earlier one."""

from __future__ import annotations

import contextlib
import os
import time
from typing import Iterator

from ...module_utils._aws import imds
from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.wait import quickly_then_every, wait_until
from ...module_utils._host import lock
from ...module_utils._host.disk import Disk
from ...module_utils._kube.discovery import NoAnswer, TokenApi
from ...module_utils._kube.evidence import Machine, weigh
from ...module_utils._kube.nodes import ACCOUNT, Node
from ...module_utils._kubeadm.kubeadm import Kubeadm
from .._components import kubeadm_config, kubeadm_plan, kubelet_start, programs_plan, topology
from .._components.kubeadm_config import Discovery
from .._edit import yaml_files
from .._installers.registry import layout_of
from .._model.cluster import Cluster
from .._model.decision import Decision
from .._model.host import Host
from .._model.settings import Settings
from .._model.versions import minor
from . import name, parameter
from .folder import KubeadmInFolder
from .log import complain, say
from .parameter import PUBLISH, Invitation
from .settings_files import BootSettings

_NEEDED = ("kubeadm", "kubelet")
# The next attempt reads the parameter again, which is better than waiting with an old one.
_API_SECONDS = 4
_CERTIFICATE = f"{paths.KUBELET_FOLDER}/pki/kubelet-client-current.pem"
_BOOTSTRAP_KUBECONFIG = f"{paths.KUBERNETES}/bootstrap-kubelet.conf"


def _require_joinable_host(host: Host) -> None:
    layout = layout_of(host)
    if "install" not in layout.installer.workflows:
        raise NodenameError(
            f"it has the {layout.installer.name} layout, and join needs kubeadm's. Unset nodename_join_parameter."
        )
    if host.control_plane or host.has(paths.INIT_PENDING):
        raise NodenameError(
            "it is an unfinished control plane, and only workers join at boot. Run nodename.kube.install."
        )
    kubeadm_plan.require_no_remains(host)


@contextlib.contextmanager
def _role_from(endpoint: str) -> Iterator[None]:
    """boto3 has to ask the same metadata service, and learns of it only from the environment."""
    before = dict(os.environ)
    if endpoint:
        os.environ["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = f"{imds.choose_endpoint(endpoint, {})}/"
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _read_invitation(host: Host) -> Invitation:
    settings = host.settings
    region = settings.aws_region or host.ec2.get("region") or ""
    with _role_from(settings.imds_endpoint):
        return parameter.read(parameter.located(settings, region))


def _unfit(host: Host, version: str) -> str:
    """The programs that cannot join that version, in words. Another patch release can."""
    found = {tool: host.tool(tool) for tool in _NEEDED}
    wrong = [tool for tool, own in found.items() if not own or minor(own) != minor(version)]
    return " and ".join(f"{tool} {found[tool]}" if found[tool] else f"no {tool}" for tool in wrong)


def _no_answer(error: NoAnswer, host: Host, invitation: Invitation) -> str:
    source, lapsed = f"the token in {host.settings.join_parameter}", invitation.expires < time.time()
    if error.refused:
        text = f"{source} {f'lapsed at {invitation.until}' if lapsed else 'is not accepted by the cluster'}. {PUBLISH}"
    else:
        text = (
            f"the API at {invitation.endpoint} does not answer ({error.cause}). Check that it is up, and the firewall."
        )
        text += f" Besides, {source} lapsed at {invitation.until}. {PUBLISH}" if lapsed else ""
    if unfit := _unfit(host, invitation.kube_version):
        text += f" The cluster was published at {invitation.kube_version}, and this host has {unfit}."
    return text


@contextlib.contextmanager
def _using(invitation: Invitation, host: Host) -> Iterator[None]:
    """Whatever happens inside, the token is in no message and no file afterwards."""
    disk, secret = Disk(host.settings.root), invitation.token.partition(".")[2]
    try:
        yield
    except NoAnswer as error:
        raise NodenameError(_no_answer(error, host, invitation)) from None
    except NodenameError as error:
        raise NodenameError(str(error).replace(secret, "...")) from None
    finally:
        disk.remove(_BOOTSTRAP_KUBECONFIG)
        with contextlib.suppress(OSError, ValueError):
            if secret in (log := disk.read(paths.KUBEADM_LOG) or ""):
                disk.write({paths.KUBEADM_LOG: log.replace(secret, "...")})


def _machine(host: Host) -> Machine:
    """The name in its flags is no evidence, as this program has just written it."""
    return Machine(host.instance_id, host.addresses, host.machine_id, list(filter(None, [host.registered])))


def _own_node(api: TokenApi, host: Host, node_name: str) -> Node | None:
    """Refuses if the name is another machine's."""
    node = api.node(node_name)
    if not node or weigh(node, _machine(host)).ours:
        return node
    holder = f"the name {shown(node['name'])} is held by the Node of {node['instance_id'] or 'another machine'}"
    if node["ready"]:
        raise NodenameError(
            f"{holder}, which is Ready. If that instance has just ended, this host can join once its Node is removed; "
            "else give this one another nodename_strategy or kube_node_name."
        )
    raise NodenameError(
        f"{holder}, which is not Ready. This host can join once that Node is removed, "
        "by nodename.kube.events with nodename_events_prune or by nodename.kube.prune."
    )


def _with_programs(host: Host, version: str) -> Host:
    """The host, once it has programs that can join that version and a unit for its kubelet."""
    given = BootSettings(host.settings, host.pins, [])
    if unfit := _unfit(host, version):
        from . import programs  # most images have them

        say(f"The cluster is at {version}, and this host has {unfit}. Fetching {version}.")
        try:
            programs.fetch(host, version)
        except NodenameError as error:
            raise NodenameError(f"the cluster is at {version}, and this host has {unfit}: {error}") from None
        host = name.look(given, _NEEDED)
        if unfit := _unfit(host, version):
            raise NodenameError(f"after installing {version}, this host has {unfit}. Remove the copies that hide it.")
    elif layout_of(host).installed:
        return host
    name.write(host, programs_plan.units(host))
    name.configure(name.look(given, _NEEDED))
    return name.look(given, _NEEDED)


def with_labels(settings: Settings, labels: dict[str, str]) -> Settings:
    """The same settings, under which the kubelet also registers with these labels. The user's own win."""
    overrides = kubeadm_config.merge({}, kubeadm_config.overrides(settings))
    args = yaml_files.dig(overrides, "JoinConfiguration", "nodeRegistration", "kubeletExtraArgs") or []
    own = [pair for arg in args if arg["name"] == "node-labels" for pair in arg["value"].split(",") if pair.strip()]
    taken = {pair.partition("=")[0].strip() for pair in own}
    pairs = [*own, *(f"{key}={value}" for key, value in labels.items() if key not in taken)]
    added = {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"node-labels": pairs}}}}
    return Settings({**settings.values, "nodename_kubeadm_overrides": kubeadm_config.merge(overrides, added)})


def _config(host: Host, decision: Decision, invitation: Invitation) -> str:
    settings = host.settings
    if settings.topology_labels and settings.ec2 and not topology.has_cloud_controller(host):
        settings = with_labels(settings, topology.labels_for(imds.read_placement(settings.imds_endpoint)))
    discovery = Discovery(invitation.endpoint, invitation.token, invitation.hashes)
    return kubeadm_plan.join_text(Host(host.name, settings), decision, decision.version, discovery)


def _run_kubeadm(host: Host, decision: Decision, invitation: Invitation, api: TokenApi, held: int) -> None:
    settings, decision.version = host.settings, host.tool("kubeadm")
    kubelet_start.require_new(host, decision, Cluster())
    bin_dir = os.path.dirname(host.tool("kubeadm", "path"))
    kubeadm = KubeadmInFolder(held, settings.bin_dir, settings.root) if settings.sandbox else Kubeadm(held, bin_dir)
    socket = yaml_files.dig(kubeadm_config.overrides(settings), "JoinConfiguration", "nodeRegistration", "criSocket")
    config = _config(host, decision, invitation)
    node = _own_node(api, host, decision.name)
    kubeadm.disk.write({paths.JOIN_UNPROVEN: ""})
    kubeadm.join_as_checked(config, decision.name, api, node, False, str(socket or ""))
    kubeadm.put_back()


def _prove(api: TokenApi, host: Host, node_name: str) -> None:
    node = wait_until(lambda: api.node(node_name), bool, quickly_then_every(1, host.settings.ready_timeout))
    if not node:
        raise NodenameError(
            f"kubeadm has finished, but the cluster has no Node {shown(node_name)}. Read `journalctl -u kubelet`."
        )
    machine = _machine(host)._replace(names=[node_name])
    if (verdict := weigh(node, machine)).ours is False:
        raise NodenameError(
            f"kubeadm has finished, but the Node {shown(node_name)} is not this host's: {verdict.reason}."
        )


def _record_account(api: TokenApi, host: Host, node_name: str) -> None:
    """Proof of the instance's death is safer with this, and works without."""
    try:
        api.annotate_own(node_name, {ACCOUNT: host.snapshot["account"]}, _CERTIFICATE)
    except NodenameError as error:
        complain(f"the AWS account was not recorded on the Node: {error}")


def _join(host: Host, decision: Decision, held: int) -> None:
    _require_joinable_host(host)
    invitation = _read_invitation(host)
    invitation = invitation._replace(endpoint=host.settings.api_endpoint or invitation.endpoint)
    with _using(invitation, host):
        api = TokenApi(invitation.endpoint, invitation.token, invitation.hashes, _API_SECONDS)
        if not host.fully_joined:
            host = _with_programs(host, api.cluster_version() or invitation.kube_version)
            _run_kubeadm(host, decision, invitation, api, held)
        _prove(api, host, decision.name)
    if host.snapshot.get("account") and not host.settings.sandbox:
        _record_account(api, host, decision.name)
    Disk(host.settings.root).remove(paths.JOIN_UNPROVEN)
    say(f"Joined the cluster at {invitation.endpoint} as the Node {decision.name}.")


def join_host(root: str, required: bool = True) -> None:
    """Unless a join is `required`, a host without nodename_join_parameter is only named."""
    disk = Disk(root)
    with lock.serving(disk) as held:
        host, decision = name.name_host(root, _NEEDED)
        if host.fully_joined and not disk.exists(paths.JOIN_UNPROVEN):
            say("This host has already joined.")
        elif host.settings.join_parameter or required:
            if not decision:
                raise NodenameError(f"its join is unfinished. {host.ec2_error}")
            if not host.settings.join_parameter:
                raise NodenameError(f"nodename_join_parameter is not set. Set it in a file in {paths.BOOT_DROP_INS}.")
            _join(host, decision, held)
