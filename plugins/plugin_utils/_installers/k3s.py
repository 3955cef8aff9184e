"""k3s, which runs the kubelet itself. Its settings are written in one drop-in, and its config.yaml is left alone."""

from __future__ import annotations

import contextlib
import json
import posixpath
import re
from typing import Iterator, Mapping

from ...module_utils._core import paths
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.files import FileCopies
from ...module_utils._core.workflow_names import INSTALL, RECONFIGURE, REMOVE, RENAME, RENEW, UPGRADE
from ...module_utils._host import supervisor
from ...module_utils._host.agent import Agent
from ...module_utils._systemd.units import Given, Service, load_service
from .._edit import yaml_files
from .._model.host import Host
from .base import OS_HOSTNAME, Claim, RequiredName, Supervisor
from .k3s_config import NextStart, passed_on, read_start
from .membership import Membership

# It sorts after numbers and after most words, so it is read last.
DROP_IN = "zz-nodename.yaml"
_HEADER = "# nodename.kube keeps this host's node name here.\n"
_NAME, _WITH_ID, _KUBELET_ARG, _DNS = "node-name", "with-node-id", "kubelet-arg", "cluster-dns"
_PASSED_TO = {"kubelet": _KUBELET_ARG, "kube_proxy": "kube-proxy-arg"}
# Stands for the id that a start makes up if the host has none.
_NEW_ID = "xxxxxxxx"
# A start renews the certificates that have fewer days left.
_RENEWED_WITHIN = 90


def _drop_in(start: NextStart) -> str:
    return f"{start.config}.d/{DROP_IN}"


def _node_id(host: Host) -> str:
    return (host.files.read(supervisor.NODE_ID) or "").strip().lower()


def _unit(host: Host) -> str:
    found = host.snapshot["supervisor"]
    return found["unit"] if found else ""


def _with_arguments(text: str, path: str, flags: Mapping[str, str]) -> str:
    """The drop-in with these flags for the kubelet, after the others that it has. An empty one is taken out."""
    held = yaml_files.dig(yaml_files.document(text, path), f"{_KUBELET_ARG}+") or []
    old = [str(each) for each in (held if isinstance(held, list) else [held])]
    wanted = [f"{flag}={value}" for flag, value in flags.items() if value]
    kept = [each for each in old if each in wanted or each.lstrip("-").partition("=")[0] not in flags]
    new = list(dict.fromkeys([*kept, *wanted]))
    return text if new == old else yaml_files.put(text, path, [f"{_KUBELET_ARG}+"], new)


class K3s(Supervisor):
    name = "k3s"
    workflows = (RENAME, REMOVE)
    name_setting = _NAME
    # Where the program's own installer puts what takes it off a host.
    uninstall = "k3s-agent-uninstall.sh, or k3s-uninstall.sh on a server"

    def __init__(self) -> None:
        data_dir = supervisor.default_data_dir(self.name)
        self.membership = _AgentMembership(self)
        self.certificates = (f"{data_dir}/{supervisor.CERTIFICATE}",)
        written = f"{supervisor.SETTINGS}/{self.name}/{self.name}.yaml"
        self.admin_kubeconfigs = (written, f"{data_dir}/server/cred/admin.kubeconfig")
        self.dated = tuple(f"{{{self.name}}}/{folder}/*.crt" for folder in ("agent", "server/tls", "server/tls/etcd"))

    def left_its_sign(self, files: FileCopies) -> bool:
        present = [*files.texts, *files.unreadable]
        return any(path in present for path in supervisor.config_files(supervisor.default_config(self.name), present))

    def start(self, host: Host, texts: Mapping[str, str] | None = None) -> NextStart:
        """The next start, once `texts` are written."""
        start = read_start(self.name, _unit(host), host.files.with_texts(texts or {}))
        given, searched = start.last("data-dir"), host.snapshot["data_dirs"].get(self.name)
        if searched and (searched != start.data_dir or not searched.startswith("/")):
            raise NodenameError(
                f"cannot tell whether it has joined, as its data-dir {shown(start.data_dir)} was not found on the "
                f"host. Write it as a plain absolute path in {given.file if given else start.config}."
            )
        return start

    def given_name(self, host: Host, start: NextStart) -> Claim:
        """The node name, before any id is added to it."""
        given = start.last(_NAME)
        if given and given.value:
            return Claim("kubelet", given.value.lower(), given.file)
        return Claim("kubelet", host.hostname.lower(), OS_HOSTNAME, explicit=False)

    def node_name(self, host: Host, start: NextStart) -> Claim:
        claim, with_id = self.given_name(host, start), start.switched_on(_WITH_ID)
        if not (with_id and claim.name):
            return claim
        node_id = _node_id(host)
        added = f"{supervisor.NODE_ID if node_id else 'a new random id'}, which {_WITH_ID} in {with_id.file} adds"
        return claim._replace(name=f"{claim.name}-{node_id or _NEW_ID}", source=f"{claim.source} and {added}")

    def adds_to_name(self, host: Host) -> bool:
        return bool(self.start(host).switched_on(_WITH_ID))

    def _overrides(self, start: NextStart) -> Iterator[Claim]:
        """These beat the node name in their component, but the certificate is still made out to the node name."""
        for component, key in _PASSED_TO.items():
            for given in [each for each in passed_on(start.every(key)) if each.name == OVERRIDE][-1:]:
                yield Claim(component, given.value.strip().lower(), f"{OVERRIDE} under {key} in {given.file}")

    def passed_names(self, host: Host) -> list[Claim]:
        if host.joined and not _unit(host):
            return []
        start = self.start(host)
        return [self.node_name(host, start), *self._overrides(start)]

    def _kubelet(self, host: Host, start: NextStart) -> Service:
        passed = list(passed_on(start.every(_KUBELET_ARG)))
        with contextlib.suppress(NodenameError):
            claim = self.node_name(host, start)
            passed[:0] = [Given(OVERRIDE, claim.name, claim.source, "")] if claim.name else []
        if start.switched_on("disable-agent"):
            passed.append(Given("healthz-port", "0", start.config, ""))
        return supervisor.NO_UNIT._replace(passed=tuple(passed))

    def kubelet(self, host: Host, service: Service) -> Service:
        try:
            return self._kubelet(host, self.start(host))
        except NodenameError:  # raised again for whoever asks for a name, or wants to write
            return supervisor.NO_UNIT

    def required_name(self, host: Host, service: Service) -> RequiredName | None:
        """None. But a host whose settings cannot be read may have joined, with its certificate elsewhere."""
        self.start(host)
        return None

    def require_writable(self, host: Host, service: Service) -> None:
        if host.joined and not _unit(host):
            raise NodenameError(
                f"it runs {self.name}, but no systemd unit starts it, so its flags cannot be read. Set {_NAME} "
                f"yourself in {supervisor.default_config(self.name)}, or use --limit."
            )

    def name_remedy(self, start: NextStart) -> str:
        """How to remove what still decides the name, although the drop-in has it."""
        stronger = [each for each in (start.last(_NAME), start.last(_WITH_ID)) if each and each.file != _drop_in(start)]
        found = [each for each in stronger if each.name == _NAME or start.switched_on(_WITH_ID)]
        return f"Remove {' and '.join(f'{each.name} from {each.file}' for each in found)}."

    def _verify(self, host: Host, start: NextStart, name: str, flags: Mapping[str, str]) -> None:
        own = self.node_name(host, start)
        for claim in [claim for claim in (own, *self._overrides(start)) if claim.name != name]:
            remedy = self.name_remedy(start) if claim is own else "Remove that entry."
            raise NodenameError(
                f"{self.name} would use {shown(claim.name)} (from {claim.source}) and not {shown(name)}, whatever "
                f"{_drop_in(start)} says. {remedy}"
            )
        passed = list(passed_on(start.every(_KUBELET_ARG)))
        for flag, value in flags.items():
            given = [each for each in passed if each.name == flag]
            if value and not given:
                later = [each.file for each in start.every(_KUBELET_ARG)[:1]] or [f"a later file in {start.config}.d"]
                raise NodenameError(
                    f"{_KUBELET_ARG} in {later[0]} would discard {flag}={value} from {_drop_in(start)}. "
                    f"Write {_KUBELET_ARG}+ there."
                )
            # The servers of repeated flags add up.
            for other in [each for each in (given if flag == _DNS else given[-1:]) if each.value != value]:
                raise NodenameError(
                    f"its kubelet would get {flag} {shown(other.value)} from {_KUBELET_ARG} in {other.file}, whatever "
                    f"{_drop_in(start)} says. Remove that entry{f', or make it {value}' if value else ''}."
                )

    def with_settings(self, host: Host, name: str, flags: Mapping[str, str]) -> tuple[dict[str, str], Service]:
        start = self.start(host)
        path, suffix = _drop_in(start), f"-{_node_id(host)}"
        keeps_id = bool(start.switched_on(_WITH_ID)) and name.endswith(suffix)
        given = name[: -len(suffix)] if keeps_id else name
        text = host.files.read(path) or _HEADER
        if not yaml_files.documents(text, path):
            text = f"{text.rstrip()}\n{yaml_files.dump({_NAME: given})}"
        text = yaml_files.put(text, path, [_NAME], given)
        if start.switched_on(_WITH_ID) and not keeps_id:
            text = yaml_files.put(text, path, [_WITH_ID], "false")
        held = {each.name: each.value for each in passed_on(start.every(_KUBELET_ARG))}
        texts = {path: _with_arguments(text, path, {key: flags[key] for key in flags if held.get(key) != flags[key]})}
        after = self.start(host, texts)
        self._verify(host, after, name, flags)
        return texts, self._kubelet(host, after)

    def name_file(self, host: Host) -> str:
        return _drop_in(self.start(host))

    def instead_of(self, workflow: str) -> str:
        leave = (
            f"drain it with nodename.kube.drain, stop {self.name}'s service, and run `kubectl delete node OLD`, which "
            f"also deletes its node password, the Secret kube-system/OLD.node-password.{self.name}"
        )
        server = (
            "Deleting a server's Node also removes its etcd member, so take one server at a time, and only while the "
            "others have a quorum."
        )
        drop_in = f"{supervisor.default_config(self.name)}.d/{DROP_IN}"
        return {
            INSTALL: f"Run nodename.kube.configure, then install and start {self.name} with its own installer.",
            UPGRADE: f"Run {self.name}'s own installer with the new version, after nodename.kube.drain.",
            RENAME: (
                f"To rename it by hand, {leave}. Delete NEW.node-password.{self.name} too, if an earlier machine has "
                f"left it. Then set {_NAME} in {drop_in}, and start the service. {server} Before a server with etcd "
                "starts again, point its setting `server` at another one, and move server/db out of its data-dir."
            ),
            RENEW: f"Restart {self.name} to renew what is due, or stop it and run `{self.name} certificate rotate`.",
            RECONFIGURE: f"Edit {supervisor.default_config(self.name)}, and restart {self.name}.",
            REMOVE: f"To remove it by hand, {leave}. Then run {self.uninstall}. {server}",
        }.get(workflow) or super().instead_of(workflow)

    def by_hand(self, host: Host, playbook: str) -> str:
        unit = _unit(host)
        if playbook == RENAME:
            with contextlib.suppress(NodenameError):
                self.membership.require_can_leave(host, playbook)
                return ""
            return "follow the steps in this collection's docs/k3s.md, as this host has to be renamed by hand"
        if playbook == INSTALL:
            start = f"on the host: systemctl start {unit}" if unit else f"install {self.name}"
            return f"run nodename.kube.configure, then {start}"
        # All that is checked without a unit is the Node.
        if host.joined and not unit and host.ec2.get("provider_id"):
            patch = json.dumps({"spec": {"providerID": host.ec2["provider_id"]}}, separators=(",", ":"))
            return f"kubectl patch node {host.registered} --patch '{patch}'"
        return ""

    def fix(self, host: Host, component: str) -> str:
        passed = self.kubelet(host, supervisor.NO_UNIT).flags() if component == "dns" else []
        files = [each.file for each in passed if each.name == _DNS and posixpath.basename(each.file) != DROP_IN]
        return f"correct {_DNS} under {_KUBELET_ARG} in {files[-1]}, then {self._restart(host)}" if files else ""

    def _restart(self, host: Host) -> str:
        unit = _unit(host)
        return f"on the host: systemctl daemon-reload && systemctl restart {unit}" if unit else f"restart {self.name}"

    def reset_of_copy(self, host: Host) -> str:
        data_dir = host.snapshot["data_dirs"].get(self.name) or supervisor.default_data_dir(self.name)
        return (
            f"stop {self.name}, delete {data_dir}, {posixpath.dirname(supervisor.NODE_ID)} and the drop-in {DROP_IN} "
            "on this host alone"
        )

    def renewal(self, host: Host, path: str, days_left: float) -> str:
        if path.startswith(f"{paths.KUBERNETES}/"):  # left by kubeadm
            return ""
        if re.search(r"-ca(\.nochain)?\.crt$", path):
            return (
                f"replace the cluster's authorities with `{self.name} certificate rotate-ca`, as its manual describes"
            )
        if days_left < _RENEWED_WITHIN or "/server/" not in path:
            return f"a start of {self.name} renews what is about to expire, so {self._restart(host)}"
        return f"stop {self.name}, run `{self.name} certificate rotate`, and start it again"


class _AgentMembership(Membership):
    """An agent leaves by stopping and dropping its certificate, and joins by starting."""

    # Its kubelet may have no process of its own.
    optional_components = ("kubelet_running",)
    leaving = "stop the agent and drop its certificate"

    def __init__(self, owner: K3s) -> None:
        self.owner, self.own_keys = owner, (f"{owner.name}.io/",)

    def require_can_leave(self, host: Host, workflow: str) -> None:
        self.agent(host, workflow)

    def agent(self, host: Host, workflow: str) -> Agent | None:
        unit = _unit(host)
        service = load_service(unit, host.files) if unit else supervisor.NO_UNIT
        if host.control_plane or supervisor.role_of(self.owner.name, service) != supervisor.AGENT:
            found = "is a server" if unit else "runs without a systemd unit"
            raise NodenameError(
                f"it has the {self.owner.name} layout and {found}, and {workflow} works only on agents under systemd. "
                f"{self.owner.instead_of(workflow)}"
            )
        data_dir = self.owner.start(host).data_dir
        folders = dict.fromkeys([data_dir, supervisor.default_data_dir(self.owner.name)])
        files = [f"{folder}/{file}" for folder in folders for file in (supervisor.CERTIFICATE, supervisor.KUBECONFIG)]
        environment = {f"{self.owner.name.upper()}_DATA_DIR": posixpath.normpath(data_dir)}
        return Agent(unit=unit, identity=files, stop_pods=f"{service.command[0]}-killall.sh", environment=environment)

    def password_secret(self, name: str) -> str:
        return f"{name}.node-password.{self.owner.name}"

    def has_cloud_controller(self, labels: Mapping[str, str], provider_id: str) -> bool:
        """The controller keeps an instance type or a providerID that the user has set, so either sign counts."""
        by_label = labels.get("node.kubernetes.io/instance-type") == self.owner.name
        return by_label or provider_id.startswith(self.owner.provider_prefix)
