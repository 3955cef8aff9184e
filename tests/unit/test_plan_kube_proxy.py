import json

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._errors import NodenameError
from tests.support.configure import configure, facts
from tests.support.layouts import lay

CONFIG = "/var/lib/kube-proxy/config.conf"
UNIT = "/etc/systemd/system/kube-proxy.service"
ENV = "/etc/default/kube-proxy"
MANIFEST = "/etc/kubernetes/manifests/kube-proxy.yaml"
HEAD = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"


@pytest.fixture
def host(sandbox):
    return sandbox.add("w", nodename_kube_proxy="host", kube_node_name="0123")


def names(host):
    return [claim["name"] for claim in facts(host)["names"] if claim["component"] == "kube_proxy"]


def pod(lines):
    return f"kind: Pod\nspec:\n  containers:\n  - name: kube-proxy\n{lines}    image: kube-proxy\n"


@pytest.mark.parametrize("mode", ["daemonset", "none"])
def test_other_modes_write_nothing(host, mode):
    host.vars["nodename_kube_proxy"] = mode
    assert configure(host, "kube_proxy") == set()


@pytest.mark.parametrize(("text", "kept"), [(None, ""), ("", ""), ("{}\n", ""), ("---\r\n# mine\r\n", "# mine\n")])
def test_a_config_is_created(host, text, kept):
    configure(lay(host, {CONFIG: text}), "kube_proxy")
    assert host.read(CONFIG) == f'{kept}{HEAD}hostnameOverride: "0123"\n'


@pytest.mark.parametrize("line", ["", "hostnameOverride:\n", "hostnameOverride: ''\n", "hostnameOverride:\told\n"])
def test_a_config_keeps_its_settings_and_comments(host, line):
    text = f"{HEAD}# mine\nmode: ipvs  # fast\nconntrack:\n  maxPerCore: 0\n"
    configure(host.write(CONFIG, text + line), "kube_proxy")
    assert host.read(CONFIG) == f'{text}hostnameOverride: "0123"\n'


def test_json_stays_json_at_the_path_that_is_set(host):
    host.vars["nodename_kube_proxy_config"] = path = "/etc/proxy.json"
    assert configure(host.write(path, '\ufeff{\r\n\t"mode": "ipvs"\r\n}'), "kube_proxy") == {path}
    assert json.loads(host.read(path)) == {"mode": "ipvs", "hostnameOverride": "0123"}


@pytest.mark.parametrize(
    ("words", "env", "written"),
    [
        ("--config /etc/proxy.yaml", None, {"/etc/proxy.yaml"}),
        (f"--config={CONFIG} --hostname-override old", None, {CONFIG, UNIT}),
        ("$ARGS", 'ARGS="--hostname-override=old --v=2"\r\n', {CONFIG, ENV}),
        ("--proxy-mode=ipvs \\\n  $ARGS", "ARGS=--v=2", {CONFIG, UNIT}),
    ],
)
def test_a_service_takes_the_name(host, words, env, written):
    lay(host, {UNIT: f"[Service]\nEnvironmentFile=-{ENV}\nExecStart=/usr/bin/kube-proxy {words}\n", ENV: env})
    assert configure(host, "kube_proxy") == written
    assert names(host) == ["0123"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            "    command:\n    - kube-proxy\n    - --hostname-override=old\n    # mine\n    - --v=2\n",
            ["kube-proxy", "--hostname-override=0123", "--v=2"],
        ),
        ("    command: [kube-proxy, --hostname-override, old] # mine\n", ["kube-proxy", "--hostname-override=0123"]),
        ("    command:\n      - kube-proxy # mine\n", ["kube-proxy", "--hostname-override=0123"]),
        (
            "    command:\n    - sh # mine\n    - -c\n    - |\n      exec kube-proxy --hostname-override=old --v=2\n",
            ["sh", "-c", "exec kube-proxy --hostname-override=0123 --v=2\n"],
        ),
    ],
)
def test_a_static_pod_takes_the_name(host, lines, expected):
    configure(host.write(MANIFEST, pod(lines)), "kube_proxy")
    assert yaml.safe_load(host.read(MANIFEST)) == yaml.safe_load(pod(f"    command: {json.dumps(expected)}\n"))
    assert "# mine" in host.read(MANIFEST)
    assert names(host) == ["0123"]


def test_a_static_pods_config_is_found_as_a_separate_word(host):
    lay(host, {MANIFEST: pod("    args:\n    - --config\n    - /etc/proxy.yaml\n"), "/etc/proxy.yaml": "mode: ipvs\n"})
    configure(host, "kube_proxy")
    assert host.read("/etc/proxy.yaml") == 'mode: ipvs\nhostnameOverride: "0123"\n'


def test_a_script_that_hides_the_program_is_an_error(host):
    with pytest.raises(NodenameError, match=f"{MANIFEST}.*--hostname-override=0123 by hand"):
        configure(host.write(MANIFEST, pod("    command: [sh, -c, /start.sh]\n")), "kube_proxy")
