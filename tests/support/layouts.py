"""The kubelet's files in the shape that each installer leaves them, as maps from path to text."""

import json

UNIT = "/etc/systemd/system/kubelet.service"
DROP_INS = f"{UNIT}.d"
KUBEADM_FLAGS = "/var/lib/kubelet/kubeadm-flags.env"
KUBEADM_CONFIG = "/var/lib/kubelet/config.yaml"
DEB_ENV = "/etc/default/kubelet"
RPM_ENV = "/etc/sysconfig/kubelet"
KUBESPRAY_ENV = "/etc/kubernetes/kubelet.env"
KUBESPRAY_CONFIG = "/etc/kubernetes/kubelet-config.yaml"
EKS_KUBECONFIG = "/var/lib/kubelet/kubeconfig"
AL2_CONFIG = "/etc/kubernetes/kubelet/kubelet-config.json"
AL2_ARGS = f"{DROP_INS}/10-kubelet-args.conf"
AL2_EXTRA_ARGS = f"{DROP_INS}/30-kubelet-extra-args.conf"
NODEADM_ENV = "/etc/eks/kubelet/environment"
NODEADM_CONFIG = "/etc/kubernetes/kubelet/config.json"
NODEADM_DROP_IN = f"{NODEADM_CONFIG}.d/40-nodeadm.conf"

CONFIG_HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
_TYPE = {"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1"}
_RUNTIME = "unix:///run/containerd/containerd.sock"
# An EKS node signs in through IAM, so its kubeconfig holds no certificate.
_EKS_KUBECONFIG = """\
apiVersion: v1
kind: Config
clusters: [{name: eks, cluster: {server: "https://127.0.0.1:9"}}]
contexts: [{name: kubelet, context: {cluster: eks, user: kubelet}}]
current-context: kubelet
users:
- name: kubelet
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: /nonexistent/iam-authenticator}
"""


def _unit(*lines):
    head = ["[Unit]", "Description=Kubernetes kubelet", "", "[Service]"]
    return "\n".join([*head, *lines, "Restart=on-failure", "", "[Install]", "WantedBy=multi-user.target", ""])


def _kubeadm(env, os_release):
    return {
        "/etc/os-release": os_release,
        "/usr/lib/systemd/system/kubelet.service": _unit("ExecStart=/usr/bin/kubelet"),
        "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": f"""\
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config={KUBEADM_CONFIG}"
# kubeadm writes this one at init or join.
EnvironmentFile=-{KUBEADM_FLAGS}
# This one is the user's.
EnvironmentFile=-{env}
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
""",
        env: "KUBELET_EXTRA_ARGS=\n",
    }


def deb():
    """kubeadm's Debian packages, before a join."""
    return _kubeadm(DEB_ENV, "ID=ubuntu\nID_LIKE=debian\n")


def rpm():
    return _kubeadm(RPM_ENV, 'ID="amzn"\nID_LIKE="fedora"\n')


def kubespray(name="old", dns="169.254.25.10", flags=""):
    variables = "KUBE_LOG_LEVEL KUBELET_ADDRESS KUBELET_HOSTNAME KUBELET_ARGS DOCKER_SOCKET KUBELET_CLOUDPROVIDER"
    command = "".join(f" \\\n\t\t${variable}" for variable in variables.split())
    return {
        UNIT: _unit(f"EnvironmentFile=-{KUBESPRAY_ENV}", f"ExecStart=/usr/local/bin/kubelet{command}"),
        KUBESPRAY_ENV: f"""\
KUBE_LOG_LEVEL="--v=2"
KUBELET_HOSTNAME="--hostname-override={name}"


KUBELET_ARGS="--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \\
--config={KUBESPRAY_CONFIG} \\
--kubeconfig=/etc/kubernetes/kubelet.conf \\
--runtime-cgroups=/system.slice/containerd.service \\
 {flags}"
KUBELET_CLOUDPROVIDER=""

PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin
""",
        KUBESPRAY_CONFIG: f"""{CONFIG_HEAD}\
nodeStatusUpdateFrequency: "10s"
authentication:
  anonymous:
    enabled: false
cgroupDriver: systemd
containerRuntimeEndpoint : {_RUNTIME}
healthzPort: 10248
healthzBindAddress: "127.0.0.1"
clusterDomain: cluster.local
clusterDNS:
- {dns}
kubeReserved:
  cpu: "100m"
""",
    }


def _eks_config(provider_id, dns):
    return {
        **_TYPE,
        "address": "0.0.0.0",
        "authentication": {"anonymous": {"enabled": False}, "webhook": {"cacheTTL": "2m0s", "enabled": True}},
        "cgroupDriver": "systemd",
        "clusterDNS": [dns],
        "clusterDomain": "cluster.local",
        "featureGates": {"RotateKubeletServerCertificate": True},
        "maxPods": 17,
        "providerID": provider_id,
        "readOnlyPort": 0,
    }


def al2(name="old", dns="172.20.0.10", flags="--node-labels=team=a", provider_id=""):
    """Amazon Linux 2, after bootstrap.sh."""
    words = [f"--config {AL2_CONFIG}", f"--kubeconfig {EKS_KUBECONFIG}", f"--container-runtime-endpoint {_RUNTIME}"]
    command = "".join(f" \\\n    {word}" for word in (*words, "$KUBELET_ARGS", "$KUBELET_EXTRA_ARGS"))
    return {
        UNIT: _unit(f"ExecStart=/usr/bin/kubelet{command}"),
        AL2_ARGS: f"[Service]\nEnvironment='KUBELET_ARGS=--v=2 --hostname-override={name} --cloud-provider=external'\n",
        AL2_EXTRA_ARGS: f"[Service]\nEnvironment='KUBELET_EXTRA_ARGS={flags}'\n",
        AL2_CONFIG: json.dumps(_eks_config(provider_id, dns), indent=2) + "\n",
        EKS_KUBECONFIG: _EKS_KUBECONFIG,
    }


def nodeadm(name="old", dns="172.20.0.10", flags="--node-labels=team=a", provider_id=""):
    """Amazon Linux 2023, with the user's own settings in a drop-in. nodeadm writes no quotes and no last line break."""
    return {
        UNIT: _unit(f"EnvironmentFile={NODEADM_ENV}", "ExecStart=/usr/bin/kubelet $NODEADM_KUBELET_ARGS"),
        NODEADM_ENV: f"NODEADM_KUBELET_ARGS=--kubeconfig={EKS_KUBECONFIG} --cloud-provider=external "
        f"--hostname-override={name} --config={NODEADM_CONFIG} --config-dir={NODEADM_CONFIG}.d {flags}",
        NODEADM_CONFIG: json.dumps(_eks_config(provider_id, "10.100.0.10"), indent=4),
        NODEADM_DROP_IN: json.dumps({**_TYPE, "clusterDNS": [dns], "maxPods": 110}, indent=4),
        EKS_KUBECONFIG: _EKS_KUBECONFIG,
    }


LAYOUTS = {function.__name__: function for function in (deb, rpm, kubespray, al2, nodeadm)}


def lay(host, *layers):
    """Write files on a sandbox host. Later layers win, and a text of None leaves the file out."""
    for path, text in {path: text for layer in layers for path, text in layer.items()}.items():
        if text is not None:
            host.write(path, text)
    return host


TOKEN = "s3cr3t-j0in-t0ken"
NODE_ID = "/etc/rancher/node/id"


def supervisor(program="k3s", role="agent", *arguments, config="", environment=""):
    """k3s or RKE2 before its first start. Like k3s's installer, it gives each argument quotes and a line."""
    unit = "k3s" if (program, role) == ("k3s", "server") else f"{program}-{role}"
    command = "".join(f" \\\n\t'{word}'" for word in arguments)
    lines = ("EnvironmentFile=-/etc/default/%N", f"ExecStart=/usr/local/bin/{program} \\\n    {role}{command}")
    return {
        f"/etc/systemd/system/{unit}.service": _unit(*lines),
        f"/etc/default/{unit}": f"{program.upper()}_TOKEN='{TOKEN}'\n{environment}\n",
        f"/etc/rancher/{program}/config.yaml": f"server: https://127.0.0.1:9\ntoken: {TOKEN}\n{config}\n",
    }
