import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.files import FileCopies
from ansible_collections.nodename.kube.plugins.module_utils._systemd.units import load_service
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.k3s import K3s
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import INSTALLERS, find_layout

UNIT = "/etc/systemd/system/kubelet.service"
FLAGS, DEB, RPM = "/var/lib/kubelet/kubeadm-flags.env", "/etc/default/kubelet", "/etc/sysconfig/kubelet"
KUBESPRAY_ENV, NODEADM_ENV = "/etc/kubernetes/kubelet.env", "/etc/eks/kubelet/environment"
AL2_CONFIG = "/etc/kubernetes/kubelet/kubelet-config.json"


def kubeadm(extra):
    return {
        "/usr/lib/systemd/system/kubelet.service": "[Service]\nExecStart=/usr/bin/kubelet\n",
        "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": f"""[Service]
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-{FLAGS}
EnvironmentFile=-{extra}
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
""",
        FLAGS: 'KUBELET_KUBEADM_ARGS="--hostname-override=loses"\n',
        extra: "KUBELET_EXTRA_ARGS=--hostname-override=w\n",
    }


KUBESPRAY = {
    UNIT: f"[Service]\nEnvironmentFile=-{KUBESPRAY_ENV}\nExecStart=/bin/kubelet \\\n\t$KUBELET_HOSTNAME $KUBELET_ARGS",
    KUBESPRAY_ENV: 'KUBELET_HOSTNAME="--hostname-override=w"\nKUBELET_ARGS="--v=2 \\\n--config=/c.yaml \\\n "\n',
}
AL2 = {
    UNIT: f"[Service]\nExecStart=/usr/bin/kubelet --config {AL2_CONFIG} \\\n  $KUBELET_ARGS $KUBELET_EXTRA_ARGS\n",
    f"{UNIT}.d/10-kubelet-args.conf": "[Service]\nEnvironment='KUBELET_ARGS=--v=2 --hostname-override=w'\n",
}
NODEADM = {
    UNIT: f"[Service]\nEnvironmentFile={NODEADM_ENV}\nExecStart=/usr/bin/kubelet $NODEADM_KUBELET_ARGS\n",
    NODEADM_ENV: 'NODEADM_KUBELET_ARGS="--hostname-override=w"',
}
UNKNOWN = {UNIT: "[Service]\nExecStart=/opt/start-kubelet\n"}


@pytest.mark.parametrize(
    ("texts", "name", "file"),
    [
        (kubeadm(DEB), "kubeadm", DEB),
        (kubeadm(RPM), "kubeadm", RPM),
        (KUBESPRAY, "kubespray", KUBESPRAY_ENV),
        (AL2, "eks", f"{UNIT}.d/10-kubelet-args.conf"),
        (NODEADM, "eks", NODEADM_ENV),
    ],
)
def test_installed_layouts(texts, name, file):
    layout = find_layout(FileCopies(texts))
    flag = layout.service.last("hostname-override")
    assert (layout.installer.name, layout.installed, flag.value, flag.file) == (name, True, "w", file)


@pytest.mark.parametrize(
    ("texts", "wanted", "name", "files"),
    [
        ({}, "auto", "kubeadm", [FLAGS, DEB]),
        ({"/etc/os-release": 'ID="rocky"\nID_LIKE="rhel fedora"\n'}, "auto", "kubeadm", [FLAGS, RPM]),
        ({"/etc/os-release": "ID=amzn\n", DEB: ""}, "auto", "kubeadm", [FLAGS, DEB]),
        ({KUBESPRAY_ENV: ""}, "auto", "kubespray", [KUBESPRAY_ENV]),
        ({}, "kubespray", "kubespray", [KUBESPRAY_ENV]),
        ({NODEADM_ENV: ""}, "auto", "eks", [NODEADM_ENV]),
        ({AL2_CONFIG: "{}"}, "auto", "eks", []),
    ],
)
def test_a_host_without_a_unit_gets_the_stock_one(texts, wanted, name, files):
    layout = find_layout(FileCopies(texts), wanted)
    assert (layout.installer.name, layout.installed, layout.service.environment_files) == (name, False, files)
    assert load_service("kubelet", FileCopies(texts), layout.base) == layout.service


def test_an_unknown_layout_must_be_named():
    with pytest.raises(NodenameError, match=r"unknown kubelet layout.*/opt/start-kubelet.*nodename_layout"):
        find_layout(FileCopies(UNKNOWN))
    assert find_layout(FileCopies(UNKNOWN), "kubespray").installer.name == "kubespray"


def test_a_setting_that_contradicts_the_unit_is_refused():
    with pytest.raises(NodenameError, match="the kubespray way"):
        find_layout(FileCopies(KUBESPRAY), "kubeadm")


def test_k3s_counts_only_without_a_kubelet_unit():
    assert find_layout(FileCopies({}), present=K3s().certificates).installer.name == "k3s"
    assert find_layout(FileCopies(AL2), present=K3s().certificates).installer.name == "eks"


def test_config_files_come_weakest_first():
    configs = ["/var/lib/kubelet/config.yaml", "/d/1.conf", "/d/2.conf"]
    files = FileCopies({**kubeadm(DEB), DEB: "KUBELET_EXTRA_ARGS=--config-dir=/d/", **dict.fromkeys(configs[::-1], "")})
    assert find_layout(files).config_files() == configs


@pytest.mark.parametrize("installer", INSTALLERS, ids=lambda each: type(each).__name__)
def test_every_installer_has_advice_for_a_workflow_that_it_does_not_know(installer):
    assert "nodename.kube.drain" in installer.instead_of("reboot")
