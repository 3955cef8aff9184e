"""The API objects of a kubeadm cluster that the collection reads, and the pods that tests drain."""

import yaml

from tests.support.hosts.credentials import kubeconfig

SYSTEM = "/api/v1/namespaces/kube-system"
PUBLIC = "/api/v1/namespaces/kube-public"
_RBAC = "/apis/rbac.authorization.k8s.io/v1"
_JOINERS = "system:bootstrappers:kubeadm:default-node-token"
# Each ClusterRole's group, resource and objects.
_READERS = {
    "kubeadm:cluster-info": ("system:unauthenticated", "configmaps", ["cluster-info"]),
    "kubeadm:kubeadm-config": (_JOINERS, "configmaps", ["kubeadm-config", "kubelet-config"]),
    "kubeadm:get-nodes": (_JOINERS, "nodes", []),
}


def publish_cluster(api, version):
    """Its etcd is external, since the test hosts run none."""
    for name, (group, resource, names) in _READERS.items():
        rule = {"apiGroups": [""], "verbs": ["get"], "resources": [resource], "resourceNames": names}
        api.put(f"{_RBAC}/clusterroles", {"metadata": {"name": name}, "rules": [rule]})
        binding = {"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [{"kind": "Group", "name": group}]}
        api.put(f"{_RBAC}/clusterrolebindings", {"metadata": {"name": name}, **binding})
    config = {
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "ClusterConfiguration",
        "kubernetesVersion": version,
        "controlPlaneEndpoint": f"127.0.0.1:{api.port}",
        "etcd": {"external": {"endpoints": ["https://etcd.invalid:2379"]}},
    }
    data = {"ClusterConfiguration": yaml.safe_dump(config)}
    api.put(f"{SYSTEM}/configmaps", {"metadata": {"name": "kubeadm-config"}, "data": data})
    api.put(f"{PUBLIC}/configmaps", {"metadata": {"name": "cluster-info"}, "data": {"kubeconfig": kubeconfig(api)}})


def cluster_version(api):
    config = api.request("GET", f"{SYSTEM}/configmaps/kubeadm-config")["data"]["ClusterConfiguration"]
    return yaml.safe_load(config)["kubernetesVersion"]


def apiserver_pod(api, version):
    """The address is another name for the cluster's endpoint, as a control plane's own would be."""
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": "kube-apiserver",
            "labels": {"component": "kube-apiserver", "tier": "control-plane"},
            "annotations": {"kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint": f"localhost:{api.port}"},
        },
        "spec": {"containers": [{"name": "kube-apiserver", "image": f"registry.k8s.io/kube-apiserver:{version}"}]},
    }


def put_mirror_pod(api, node, version):
    pod = apiserver_pod(api, version)
    remove_mirror_pod(api, node)
    pod["metadata"]["name"] += f"-{node}"
    pod["metadata"]["annotations"]["kubernetes.io/config.mirror"] = "test"
    pod["spec"]["nodeName"] = node
    api.request("POST", f"{SYSTEM}/pods", pod)


def remove_mirror_pod(api, node):
    api.request("DELETE", f"{SYSTEM}/pods?fieldSelector=spec.nodeName={node}", {"gracePeriodSeconds": 0})


def create_pod(api, name, node, labels):
    """It has an owner, and needs no kubelet to go away."""
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": name, "controller": True}
    pod = {
        "metadata": {"name": name, "labels": labels, "ownerReferences": [owner]},
        "spec": {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [{"name": "app", "image": "app"}]},
    }
    path = "/api/v1/namespaces/default/pods"
    api.request("POST", path, pod)
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    api.request("PATCH", f"{path}/{name}/status", {"status": status})


def remove_cluster(api):
    """Remove what `ApiServer.clear` does not."""
    api.start_api()
    api.request("DELETE", f"{SYSTEM}/pods", {"gracePeriodSeconds": 0})
    api.request("DELETE", f"{SYSTEM}/secrets")
    api.request("DELETE", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases")
    paths = [f"{SYSTEM}/configmaps/{name}" for name in ("kubeadm-config", "kubelet-config", "nodename-kube-overrides")]
    paths.append(f"{PUBLIC}/configmaps/cluster-info")
    paths += [f"{_RBAC}/{kind}/{name}" for kind in ("clusterroles", "clusterrolebindings") for name in _READERS]
    for path in filter(api.find, paths):
        api.request("DELETE", path)
