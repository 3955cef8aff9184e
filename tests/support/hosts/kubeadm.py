"""The least that kubeadm does to a host and to the cluster, and the refusals that the collection must avoid."""

import yaml

from tests.support.hosts import objects
from tests.support.hosts.credentials import certificate, kubeconfig
from tests.support.hosts.kubelet import CERTIFICATE, CONFIG, KUBEADM_FLAGS, KUBECONFIG
from tests.support.hosts.recorder import Failed

ADMIN_KUBECONFIG = "/etc/kubernetes/admin.conf"
MANIFESTS = "/etc/kubernetes/manifests"
PKI = "/etc/kubernetes/pki"
APISERVER_MANIFEST = f"{MANIFESTS}/kube-apiserver.yaml"


class Kubeadm:
    def __init__(self, kubelet):
        self.kubelet, self.host, self.api = kubelet, kubelet.host, kubelet.api

    def call(self, args, record):
        words = [arg for arg in args if not arg.startswith("-")]
        if words[:2] == ["config", "validate"]:
            return "ok"
        actions = {
            "init phase upload-certs": lambda: None,
            "init": lambda: self._init(self._documents(args)),
            "join": lambda: self._join(self._documents(args)["JoinConfiguration"]),
            "reset": self._reset,
            "upgrade apply": lambda: self._upgrade_apply(words[2]),
            "upgrade node": self._upgrade_node,
        }
        command = next(name for name in actions if words[: len(name.split())] == name.split())
        record(command)
        actions[command]()
        return ""

    def enter(self, name, flags, control_plane):
        """What init and join share, once the cluster exists."""
        host, api = self.host, self.api
        host.write(KUBEADM_FLAGS, f'KUBELET_KUBEADM_ARGS="{" ".join(f"--{k}={v}" for k, v in flags.items())}"\n')
        # With this address, nothing asks the loopback port that a kubelet of the machine's own would have.
        config = {"kind": "KubeletConfiguration", "clusterDNS": ["10.96.0.10"], "healthzBindAddress": host.address}
        config["containerRuntimeEndpoint"] = "unix:///run/containerd/containerd.sock"
        host.write(CONFIG, yaml.safe_dump({"apiVersion": "kubelet.config.k8s.io/v1beta1", **config}))
        host.write(f"{PKI}/ca.crt", api.authority)
        host.write(CERTIFICATE, certificate(f"system:node:{name}"), 0o600)
        # The API server asks for no certificate, so it is the token that signs in.
        user = {"client-certificate": CERTIFICATE, "client-key": CERTIFICATE, "token": api.token}
        host.write(KUBECONFIG, kubeconfig(api, user), 0o600)
        host.path(MANIFESTS).mkdir(exist_ok=True)
        self.kubelet.stop()
        self.kubelet.identity = name
        self.kubelet.start()
        if not api.find(f"/api/v1/nodes/{name}"):
            raise Failed(f'nodes "{name}" not found')
        if control_plane:
            host.write(ADMIN_KUBECONFIG, kubeconfig(api, {"token": api.token}), 0o600)
            labels = {"node-role.kubernetes.io/control-plane": ""}
            api.request("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"labels": labels}})
            self._run_apiserver(objects.cluster_version(api))

    def _documents(self, args):
        path = next(arg.partition("=")[2] for arg in args if arg.startswith("--config="))
        return {document["kind"]: document for document in yaml.safe_load_all(self.host.read(path))}

    def _register(self, registration, control_plane):
        flags = {arg["name"]: arg["value"] for arg in registration.get("kubeletExtraArgs", [])}
        self.enter(registration.get("name", self.host.hostname), flags, control_plane)

    def _init(self, documents):
        init = documents["InitConfiguration"]
        if self.host.has(APISERVER_MANIFEST) and "preflight" not in init.get("skipPhases", []):
            raise Failed(f"[ERROR FileAvailable]: {APISERVER_MANIFEST} already exists")
        objects.publish_cluster(self.api, documents["ClusterConfiguration"]["kubernetesVersion"])
        self._register(init["nodeRegistration"], control_plane=True)

    def _join(self, join):
        if self.host.has(KUBECONFIG):
            raise Failed(f"[ERROR FileAvailable]: {KUBECONFIG} already exists")
        if not self.api.accepts(join["discovery"]["bootstrapToken"]["token"]):
            raise Failed("could not find a JWS signature in the cluster-info ConfigMap")
        name = join["nodeRegistration"]["name"]
        conditions = (self.api.find(f"/api/v1/nodes/{name}") or {}).get("status", {}).get("conditions", [])
        if any(each["type"] == "Ready" and each["status"] == "True" for each in conditions):
            raise Failed(f'a Node with name "{name}" and status "Ready" already exists in the cluster')
        self._register(join["nodeRegistration"], "controlPlane" in join)

    def _reset(self):
        self.kubelet.stop()
        if self.host.has(APISERVER_MANIFEST):
            objects.remove_mirror_pod(self.api, self.kubelet.identity)
        self.kubelet.identity = None
        for path in (KUBECONFIG, ADMIN_KUBECONFIG):
            self.host.remove(path)
        for folder in ("/var/lib/kubelet", MANIFESTS, PKI):
            self.host.remove(folder)
            self.host.path(folder).mkdir(parents=True)

    def _upgrade_apply(self, version):
        if version != self.host.version("kubeadm"):
            raise Failed(f"Specified version to upgrade to {version} is not the kubeadm version")
        objects.publish_cluster(self.api, version)
        self._run_apiserver(version)

    def _upgrade_node(self):
        if self.host.has(APISERVER_MANIFEST):
            self._run_apiserver(objects.cluster_version(self.api))

    def _run_apiserver(self, version):
        self.host.write(APISERVER_MANIFEST, yaml.safe_dump(objects.apiserver_pod(self.api, version)), 0o600)
        objects.put_mirror_pod(self.api, self.kubelet.identity, version)
