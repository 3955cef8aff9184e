"""What every installer tells. The defaults are for a kubelet under systemd that is only configured here."""

from __future__ import annotations

import abc
from typing import Mapping, NamedTuple, Sequence

from ...module_utils._core.files import FileCopies, Files
from ...module_utils._core.workflow_names import RENEW
from ...module_utils._systemd.units import Service
from .._model.host import Host
from .._model.inventory import Variables
from .membership import Membership

OS_HOSTNAME = "the OS hostname"


class Installer:
    # The layout's name, as `nodename_layout` and the facts have it.
    name = ""
    # Whether `nodename_layout` may name it.
    selectable = True
    # Which of install, upgrade, rename, remove, renew and reconfigure work on its hosts.
    workflows: tuple[str, ...] = ()
    membership = Membership()

    # Where its files are. `sign` shows the installer on a host without a unit, where `stock_unit` stands in.
    sign = ""
    stock_unit = ""
    certificates: tuple[str, ...] = ()
    admin_kubeconfigs: tuple[str, ...] = ()
    # Patterns of the certificates and kubeconfigs whose dates the audit reads, beside the kubelet's own.
    dated: tuple[str, ...] = ()

    # What is written: the flags go into the first of these variables that the unit uses.
    variables: tuple[str, ...] = ()
    # Flags that a drop-in sets stay there, and do not move to an environment file.
    keeps_drop_ins = False
    drop_in = "/etc/systemd/system/kubelet.service.d/90-nodename.conf"
    # It writes the kubelet's configuration anew at each upgrade, so a host's own settings must be flags.
    rewrites_config = False
    has_kubeadm_files = False
    # Its hosts joined through kubeadm, whoever ran that.
    uses_kubeadm = False
    # Whether it is a `Supervisor`.
    supervises = False
    # For messages: what fixes the name, and what becomes of a joined host that starts under another.
    name_setting = "--hostname-override"
    when_renamed = "lose its Node"

    def starts(self, service: Service) -> bool:
        """Whether kubelet.service is this installer's."""
        return False

    def left_its_sign(self, files: FileCopies) -> bool:
        """Whether a host without a unit is this installer's."""
        return bool(self.sign) and files.read(self.sign) is not None

    def kubelet(self, host: Host, service: Service) -> Service:
        """The kubelet's own flags, given the service that was found for it."""
        return service

    def unit_for(self, files: Files) -> str:
        """The stock unit for this host."""
        return self.stock_unit

    def variables_for(self, flag: str) -> tuple[str, ...]:
        return self.variables

    def reads_flags_from(self, path: str) -> bool:
        """Whether this environment file is one where the installer expects flags."""
        return False

    def next_start(self, service: Service) -> Service | None:
        """What gives the kubelet's next start its name, or None if that cannot be read."""
        return service

    def is_ec2_node(self, host: Host, service: Service) -> bool:
        """False if the cluster does not know the host as an EC2 instance, whatever it runs on."""
        return True

    def required_name(self, host: Host, service: Service) -> RequiredName | None:
        """The one name that the host's credentials may register, where they decide it."""
        return None

    def require_writable(self, host: Host, service: Service) -> None:
        """Refuse if `configure` may not write the kubelet's settings."""

    def instead_of(self, workflow: str) -> str:
        """What to do in place of a workflow that it does not allow."""
        return f"Use the tool that set its kubelet up{'' if workflow == RENEW else ', after nodename.kube.drain'}."

    def fix(self, host: Host, component: str) -> str:
        """The audit's advice for a wrong name in a component, where a playbook of this collection is not it."""
        return ""

    def by_hand(self, host: Host, playbook: str) -> str:
        """The audit's advice in place of a playbook that would refuse the host."""
        return ""

    def reset_of_copy(self, host: Host) -> str:
        """What makes a copy of a joined machine forget the original, and leaves the original unharmed."""
        # A plain reset on the copy of a control plane would remove the original's etcd member.
        return "stop its kubelet, run `kubeadm reset --skip-phases=remove-etcd-member` on this host alone"

    def renewal(self, host: Host, path: str, days_left: float) -> str:
        """How to renew a certificate, where kubeadm's way is not it."""
        return ""

    def may_use(self, groups: Mapping[str, Sequence[str]]) -> bool:
        """Whether an inventory has groups that are made for it."""
        return False

    def needs_inventory_name(self, host: Host) -> list[str]:
        """A warning for each thing that breaks if this host's node name is not its inventory name."""
        return []

    def features_ignoring_the_name(self, variables: Variables, groups: Mapping[str, Sequence[str]]) -> list[str]:
        """A warning for each feature in the inventory that would not go by the decided name."""
        return []


class Supervisor(Installer, abc.ABC):
    """A program that runs the kubelet and kube-proxy itself, and passes them their flags."""

    supervises = True
    when_renamed = "register a second Node, and leave this one behind"

    @property
    def provider_prefix(self) -> str:
        """Its providerIDs only repeat the Node's name after this, and so leave open which machine it is."""
        return f"{self.name}://"

    @abc.abstractmethod
    def passed_names(self, host: Host) -> list[Claim]:
        """The names that its next start gives to what it runs."""

    @abc.abstractmethod
    def with_settings(self, host: Host, name: str, flags: Mapping[str, str]) -> tuple[dict[str, str], Service]:
        """Its files with this name and these flags of the kubelet, and the kubelet as they leave it."""

    @abc.abstractmethod
    def name_file(self, host: Host) -> str:
        """The file that `with_settings` writes, and that holds nothing else."""

    @abc.abstractmethod
    def adds_to_name(self, host: Host) -> bool:
        """Whether a name that the host is given is only the start of its node name."""


class Claim(NamedTuple):
    """The name that a component holds. It is not `explicit` where it rests on the hostname."""

    component: str
    name: str
    source: str
    explicit: bool = True


class RequiredName(NamedTuple):
    """`origin` says what requires it, and `refusal` is for another name, which takes the place of its {}.

    `if_unconfirmed` is the remedy where only the cluster could confirm the name, unless the user has vouched for it.
    A name that is `assigned` was chosen when the credentials were made, so it takes the strategy's place.
    """

    name: str
    origin: str
    refusal: str
    if_unconfirmed: str
    assigned: bool = False
