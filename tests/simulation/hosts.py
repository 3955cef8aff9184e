"""What the collection's modules would do on a machine of the model."""

import functools
import json
import tempfile
from pathlib import Path

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.names import ec2_hostnames
from ansible_collections.nodename.kube.plugins.module_utils._host import lock
from ansible_collections.nodename.kube.plugins.module_utils._host.serve import perform
from ansible_collections.nodename.kube.plugins.module_utils._host.snapshot import take
from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES
from ansible_collections.nodename.kube.plugins.module_utils._kube.identity import require_cluster
from ansible_collections.nodename.kube.plugins.module_utils._kube.operations import NoKubeconfig
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm.etcd import leaving_members
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import probe
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from tests.simulation.world import REGION, VERSION
from tests.support.hosts.kubelet import UNIT, UNIT_TEXT
from tests.support.sandbox import CERTIFICATE, certificate

UPKEEP = ("renew", "reconfigure")


@functools.cache
def _snapshot_text(joined):
    """That of a real folder, in which NODENAME stands for the name."""
    files = {UNIT: UNIT_TEXT}
    if joined:
        files[paths.KUBEADM_FLAGS] = 'KUBELET_KUBEADM_ARGS="--hostname-override=NODENAME"\n'
        files[paths.KUBELET_KUBECONFIG] = f"users:\n- user:\n    client-certificate: {CERTIFICATE}\n"
        files["/proc/42/stat"] = "42 (kubelet) S 1 42 42\n"
        files["/proc/42/cmdline"] = (
            f"/usr/bin/kubelet\0--kubeconfig={paths.KUBELET_KUBECONFIG}\0--hostname-override=NODENAME\0"
        )
        files[CERTIFICATE] = certificate("system:node:NODENAME")
    with tempfile.TemporaryDirectory() as root:
        for path, text in files.items():
            Path(root + path).parent.mkdir(parents=True, exist_ok=True)
            Path(root + path).write_text(text)
        return json.dumps(take(root, probe(Settings({}), False), [], ""))


def _api_server(*flags):
    return json.dumps({"spec": {"containers": [{"name": "kube-apiserver", "command": ["kube-apiserver", *flags]}]}})


class Modules:
    """`judge` is told of each harmful act just before it happens."""

    def __init__(self, world, judge, instance):
        self.world, self.judge, self.instance = world, judge, instance

    def execute(self, module, call):
        try:
            if request := call.get("lock"):
                self.lock_hold(request)
            if module == "cluster_api":
                return {"value": self.cluster_api(call)}
            return {"value": getattr(self, call["operation"].replace(".", "_"))(**call["params"], **call["secrets"])}
        except lock.Busy as busy:
            return {"busy": busy.holder}
        except NodenameError as error:
            return {"failed": True, "msg": str(error), "kind": type(error).__name__}

    def inspection_inspect(self, tools, imds, probe, **_):
        instance = self.instance
        snapshot = json.loads(_snapshot_text(bool(instance.joined)).replace("NODENAME", instance.joined))
        names = ec2_hostnames(self.world.name_for(instance), instance.id, REGION, f"{REGION}a", instance.address)
        snapshot.update(
            hostname=instance.hostname,
            machine_id=f"machine-{instance.id}",
            address=instance.address,
            addresses=[instance.address],
            tools={
                tool: {"path": f"/usr/bin/{tool}", "version": instance.programs.get(tool, VERSION)} for tool in tools
            },
            lock=lock.parse_holder(instance.lock),
            ec2=None if imds is None else names,
            rename_record=instance.rename_record or None,
        )
        snapshot["present"] += [paths.RENAME_RECORD] if instance.rename_record else []
        if instance.serving:
            snapshot["apiserver"] = f"{instance.address}:6443"
            snapshot["present"] += [paths.ADMIN_KUBECONFIG, paths.APISERVER_MANIFEST]
            snapshot["present"] += [paths.ETCD_MANIFEST] if self.world.shape.stacked else []
        if probe["dated"]:
            self._add_dates(snapshot)
        return snapshot

    def _add_dates(self, snapshot):
        lasting, instance = {"start": 0, "end": 2 * int(self.world.now)}, self.instance
        if instance.joined:
            snapshot["dates"][CERTIFICATE] = {"start": 0, "end": 1} if instance.kubelet == "hung" else lasting
        if instance.serving:
            snapshot["dates"].update({f"{paths.PKI}/{name}.crt": lasting for name in ("ca", "apiserver")})
            snapshot["present"].append(paths.CA_KEY)

    def lock_hold(self, request):
        if request:
            self.instance.lock = lock.granted(lock.parse_holder(self.instance.lock), request)

    def lock_release(self, run_id):
        if self.instance.lock and json.loads(self.instance.lock)["id"] == run_id:
            self.instance.lock = ""

    def cluster_api(self, call):
        if not self.instance.serving:
            raise NoKubeconfig("there is no admin kubeconfig.")
        if not self.world.api_is_up:
            raise NodenameError("The API does not answer.")
        require_cluster(self.world.api, call["cluster"])
        return perform(call, self.world.api)

    def etcd_list_members(self):
        world = self.world
        if not (self.instance in world.members and self.instance.serving):
            raise NodenameError("etcd does not take requests.")
        members = [
            {"ID": each.id, "name": each.member, "peerURLs": [f"https://{each.address}:2380"]}
            | {"healthy": each.serving and world.has_quorum()}
            for each in world.members
        ]
        return {"members": members}

    def etcd_remove_member(self, query, dead, checked, **_):
        members = self.etcd_list_members()["members"]
        leaving = [member["ID"] for member in leaving_members(members, query, dead, checked)]
        for member in [each for each in self.world.members if each.id in leaving]:
            self.judge.removes_member(member)
            self.world.members.remove(member)
        return {"changed": bool(leaving)}

    def kubeadm_retire(self, **_):
        self.instance.rename_record = ""
        return self.kubeadm_leave()

    def kubeadm_leave(self, **_):
        self.judge.resets(self.instance)
        self.instance.joined = ""
        return {}

    def kubeadm_join(self, name, **_):
        self.world.join(self.instance, name)
        self.world.wait(1)
        return {}

    def installation_install(self, origin, **_):
        self.instance.programs.update(dict.fromkeys(origin["names"], origin["version"]))
        return {"changed": True}

    def kubeadm_upgrade(self, **_):
        self.judge.stops(self.instance)
        return {}

    def writer_restart_kubelet(self, **_):
        """A kubelet that stays at its release stops no pod."""
        if self.judge.run.command.name not in UPKEEP:
            self.judge.stops(self.instance)
        self.instance.version = self.instance.programs.get("kubelet", VERSION)
        return {}

    def kubeadm_save_record(self, text):
        self.instance.rename_record = text
        return {}

    def kubeadm_call_off_rename(self, **_):
        return self.kubeadm_save_record("")

    def components_look(self):
        return {"kube-apiserver": {"running": True, "stale": self.instance.stale, "expired": False}}

    def kubeadm_renew(self, **_):
        self.instance.stale = True
        return {}

    def static_pods_restart(self, **_):
        self.judge.stops(self.instance)
        self.instance.stale = False
        return {"changed": True}

    def phases_sign_kubelet(self, name, **_):
        node = self.world.api_is_up and self.world.api.objects.get(f"{NODES}/{name}")
        return json.dumps([name, getattr(self.world.owner(node), "id", "nobody") if node else None])

    def kubelet_credentials_install(self, issued, **_):
        self.judge.certifies(self.instance, *json.loads(issued))
        self.instance.kubelet = "well"
        self.world.wait(1)
        return {}

    def phases_read_files(self, names):
        return {name: _api_server() if name == paths.APISERVER_MANIFEST else "maxPods: 110" for name in names}

    def phases_render(self, **_):
        return {"kube-apiserver.yaml": _api_server("--v=2"), "config.yaml": "maxPods: 50"}

    def _no_effect(self, **_):
        return {}

    writer_remove_files = kubeadm_call_off_rename
    kubeadm_set_aside = kubeadm_put_back = kubeadm_upload_certificates = _no_effect
    writer_write_files = backup_save = phases_require_authority = static_pods_stop_expired = _no_effect
    static_pods_replace = static_pods_restart
