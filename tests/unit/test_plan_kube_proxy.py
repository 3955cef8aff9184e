import json

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from tests.support.layouts import lay
from tests.support.steps import configure, facts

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


@pytest.mark.parametrize("first", ["kind: Note\nhostnameOverride: theirs\n---\n", "note: 1\n---\n", "---\n{}\n---\n"])
def test_the_config_is_the_document_of_its_kind(host, first):
    assert names(host.write(CONFIG, f"{first}{HEAD}hostnameOverride: stale\n")) == ["stale"]
    configure(host, "kube_proxy")
    assert host.read(CONFIG) == f'{first}{HEAD}hostnameOverride: "0123"\n'


def test_a_config_of_another_kind_is_refused(host):
    with pytest.raises(NodenameError, match=f"{CONFIG}: it holds no KubeProxyConfiguration, and line 2 .*'Note'"):
        configure(host.write(CONFIG, "# mine\nkind: Note\n"), "kube_proxy")


def test_the_pod_and_its_container_are_found_wherever_they_stand(host):
    text = "kind: Note\n---\n" + pod("    args:\n    - --hostname-override={}\n").replace(
        "  - ", "  - name: log\n  - ", 1
    )
    assert names(host.write(MANIFEST, text.format("stale"))) == ["stale"]
    configure(host, "kube_proxy")
    assert host.read(MANIFEST) == text.format("0123")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("kube-proxy \\\n# it's mine\n  --v=2", "kube-proxy \\\n# it's mine\n  --v=2 --hostname-override=0123"),
        ("sh -c 'kube-proxy $A --hostname-override=$$(uname -n)'", "sh -c 'kube-proxy $A --hostname-override=0123'"),
    ],
)
def test_a_services_command_keeps_all_else(host, before, after):
    configure(host.write(UNIT, f"[Service]\nExecStart=/bin/{before}\n"), "kube_proxy")
    assert host.read(UNIT) == f"[Service]\nExecStart=/bin/{after}\n"


def test_a_services_ignored_export_stays_ignored(host):
    unit = f"[Service]\nEnvironmentFile={ENV}\nExecStart=/usr/bin/kube-proxy $ARGS\n"
    configure(lay(host, {UNIT: unit, ENV: "ARGS=--hostname-override=stale\nexport ARGS=--v=9\n"}), "kube_proxy")
    assert host.read(ENV) == 'ARGS="--hostname-override=0123"\nexport ARGS=--v=9\n'
