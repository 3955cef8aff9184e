"""The truth of the model: EC2's instances, their kubelets, etcd, the inventory and the clock."""

import base64
import functools
import itertools
import json
import time
from dataclasses import dataclass, field

from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES
from ansible_collections.nodename.kube.plugins.module_utils._kube.discovery import CLUSTER_INFO
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import ACCOUNT
from tests.simulation.api import PODS, SYSTEM, ModelApi, merged
from tests.support.apiserver import node_object
from tests.support.sandbox import certificate

HOME, ABROAD = "111111111111", "222222222222"
REGION = "eu-west-1"
# The kubelets are one patch release behind the API, so that any host can be upgraded.
VERSION, NEXT = "v1.34.3", "v1.34.4"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
# Kubernetes notices a silent kubelet after the first, and EC2 forgets a terminated instance after the second.
NOTICED, FORGOTTEN = 50, 3600


@functools.lru_cache(4096)
def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


@functools.cache
def _cluster_info():
    authority = base64.b64encode(certificate("kubernetes").encode()).decode()
    return f"server: https://127.0.0.1:6443\ncertificate-authority-data: {authority}\n"


@dataclass(frozen=True)
class Shape:
    """How a cluster was built. `stranger` is the kind of the last worker, if the credentials do not simply see it."""

    control_planes: int = 2
    workers: int = 3
    stacked: bool = False
    provider_ids: bool = True
    named_by_id: bool = False
    ids_in_inventory: bool = True
    ssh_by_address: bool = True
    stranger: str = ""


@dataclass(eq=False)
class Instance:
    """Its `kubelet` is well, sick (it reports that it is not Ready) or hung. `joined` is the name that it holds."""

    id: str
    address: str
    control_plane: bool
    state: str = "running"
    since: float = 0
    account: str = HOME
    managed: bool = False
    kubelet: str = "well"
    joined: str = ""
    member: str = ""
    version: str = VERSION
    # Whether its API server has yet to take up its renewed certificate.
    stale: bool = False
    programs: dict = field(default_factory=dict, repr=False)
    lock: str = field(default="", repr=False)
    rename_record: str = field(default="", repr=False)

    @property
    def hostname(self):
        return f"ip-{self.address.replace('.', '-')}"

    @property
    def running(self):
        return self.state == "running"

    @property
    def serving(self):
        """Whether its static pods run."""
        return self.running and self.control_plane and bool(self.joined)


@dataclass
class Entry:
    """A host of the inventory, as it was written for `meant`."""

    meant: Instance
    variables: dict


class World:
    """`owners` has the instance of each Node, by uid. The cluster `green` is one that no run is meant for."""

    def __init__(self, shape, watch):
        self.shape, self.now = shape, 1_800_000_000.0
        self.api, self.green = ModelApi("blue", watch), ModelApi("green", watch)
        self.context = "blue"
        self.instances, self.inventory, self.owners, self.members = [], {}, {}, []
        # The instance that has made each signing request, and the address that it wants, by uid.
        self.requests = {}
        self._numbers = itertools.count(1)
        etcd = {"local": {}} if shape.stacked else {"external": {"endpoints": ["https://etcd.invalid"]}}
        config = json.dumps({"kind": "ClusterConfiguration", "etcd": etcd})
        self.api.put(f"{SYSTEM}/configmaps/kubeadm-config", {"metadata": {}, "data": {"ClusterConfiguration": config}})
        self.api.put(
            f"{SYSTEM}/configmaps/kubelet-config", {"metadata": {}, "data": {"kubelet": "kind: KubeletConfiguration"}}
        )
        self.api.objects["/version"] = {"gitVersion": NEXT}
        self.api.objects["/readyz"] = {}
        self.api.put(CLUSTER_INFO, {"metadata": {}, "data": {"kubeconfig": _cluster_info()}})
        for number in range(1, shape.control_planes + shape.workers + 1):
            self.list_host(self.launch(f"10.0.0.{number}", number <= shape.control_planes))
        last = self.instances[-1]
        last.account, last.managed = ABROAD if "account" in shape.stranger else HOME, shape.stranger == "managed"
        self.wait(0)
        if shape.stranger == "recorded account":
            self.change(self.node_of(last), {"metadata": {"annotations": {ACCOUNT: ABROAD}}})
        for node in self.nodes():
            self.green.put(f"{NODES}/{node['metadata']['name']}", merged(node, {"metadata": {"uid": None}}))

    def launch(self, address, control_plane):
        instance = Instance(f"i-{next(self._numbers):017x}", address, control_plane, since=self.now)
        self.instances.append(instance)
        self.join(instance, self.name_for(instance))
        return instance

    def is_unknowable(self, instance):
        """Once it is silent, nothing can tell an instance of an unrecorded account from a dead one."""
        return self.shape.stranger == "other account" and instance.account != HOME

    def name_for(self, instance):
        return f"{instance.id if self.shape.named_by_id else instance.hostname}.{REGION}.compute.internal"

    def join(self, instance, name):
        """A control plane cannot join beside a member with its address."""
        if instance.control_plane and self.shape.stacked and instance not in self.members:
            if any(member.address == instance.address for member in self.members):
                return
            self.members.append(instance)
            instance.member = name
        instance.joined = name

    def list_host(self, instance):
        variables = {"ip": instance.address, **({"instance_id": instance.id} if self.shape.ids_in_inventory else {})}
        self.inventory[f"{'cp' if instance.control_plane else 'w'}{int(instance.id[2:], 16)}"] = Entry(
            instance, variables
        )

    def answers_for(self, host):
        """The machine that SSH reaches for an inventory host, if any."""
        meant = self.inventory[host].meant
        there = (
            [each for each in self.instances if each.address == meant.address] if self.shape.ssh_by_address else [meant]
        )
        return next((each for each in there if each.running), None)

    def nodes(self):
        return self.api.below(NODES)

    def node_of(self, instance):
        return next((node for node in self.nodes() if self.owner(node) is instance), None)

    def owner(self, node):
        return self.owners.get(node["metadata"]["uid"])

    def pods_on(self, node):
        return [pod for pod in self.api.below(PODS) if pod["spec"]["nodeName"] == node["metadata"]["name"]]

    def change(self, node, patch):
        return self.api.put(f"{NODES}/{node['metadata']['name']}", merged(node, patch))

    def set_state(self, instance, state):
        """A lock does not outlive a boot."""
        instance.state, instance.since, instance.lock = state, self.now, ""

    def has_quorum(self, without=None):
        """`without` stops for a while, and stays a member."""
        voting = [each for each in self.members if each.serving and each is not without]
        return not self.shape.stacked or len(voting) > len(self.members) // 2

    @property
    def api_is_up(self):
        serving = [each for each in self.instances if each.serving]
        return self.has_quorum() and any(each in self.members or not self.shape.stacked for each in serving)

    def add_pod(self, node):
        name = f"pod-{next(self._numbers)}"
        metadata = {"name": name, "namespace": "default", "creationTimestamp": stamp(self.now)}
        metadata["ownerReferences"] = [{"kind": "ReplicaSet", "name": "app", "controller": True}]
        pod = {"metadata": metadata, "spec": {"nodeName": node["metadata"]["name"]}, "status": {"phase": "Running"}}
        return self.api.put(f"{PODS}/{name}", pod)

    def wait(self, seconds):
        """The kubelets report, and Kubernetes notices those that do not."""
        self.now += seconds
        for instance in self.instances:
            if instance.running and instance.joined and instance.kubelet != "hung":
                self._report(instance, self.now - seconds)
        for node in self.nodes():
            lease = self.api.objects.get(f"{LEASES}/{node['metadata']['name']}", {"at": 0})
            if self.now - lease["at"] >= NOTICED and node.get("status"):
                self._set_ready(node, "Unknown", lease["at"] + NOTICED)

    def _report(self, instance, since):
        """A kubelet takes over a Node of its name, unless that has another's providerID."""
        node = self.api.objects.get(f"{NODES}/{instance.joined}")
        provider = f"aws:///{REGION}a/{instance.id}" if self.shape.provider_ids else None
        if node and not (node["spec"].get("providerID") or instance.id).endswith(instance.id):
            return
        reported = node and node.get("status", {}).get("nodeInfo", {}).get("kubeletVersion")
        if not reported or self.owner(node) is not instance or reported != instance.version:
            labels = {CONTROL_PLANE: ""} if instance.control_plane else {}
            own = node_object(instance.joined, provider, [instance.address], labels, True, instance.version)
            own["status"]["nodeInfo"]["machineID"], own["status"]["conditions"] = f"machine-{instance.id}", []
            own["metadata"]["creationTimestamp"] = (
                node["metadata"].get("creationTimestamp") if node else stamp(self.now)
            )
            new, node = not node, self.api.put(f"{NODES}/{instance.joined}", merged(node, own))
            self.owners[node["metadata"]["uid"]] = instance
            if new:
                self.add_pod(node)
        lease = {"metadata": {"name": instance.joined}, "spec": {"renewTime": stamp(self.now)}, "at": self.now}
        self.api.put(f"{LEASES}/{instance.joined}", lease)
        self._set_ready(node, str(instance.kubelet == "well"), since)

    def _set_ready(self, node, status, since):
        if [each["status"] for each in node["status"]["conditions"]] != [status]:
            condition = {"type": "Ready", "status": status, "lastTransitionTime": stamp(since)}
            self.change(node, {"status": {"conditions": [condition]}})


def is_ready(node):
    return any(each["status"] == "True" for each in node.get("status", {}).get("conditions", []))
