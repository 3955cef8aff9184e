import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils import _envfile, _flags
from ansible_collections.nodename.kube.plugins.module_utils._secrets import hidden, hide, reveal

TOKEN = "abcdef.0123456789abcdef"
PLACES = [
    "bootstrapTokens:\n- token: {}\n  ttl: 1h\n",
    "bootstrapToken: {{token: {}, apiServerEndpoint: a}}",
    'tlsBootstrapToken: "{}"\r\n',
    "certificateKey: '{}'",
    "user:\n  client-key-data: {}\n",
    "user:\n  password: {} # a\n",
    "user:\n  token: >-\n    {0}\n    {0}\n  username: a\n",
    '{{"user":{{"token":"{}"}}}}',
    "env:\n- name: AWS_SECRET_ACCESS_KEY\n  value: {}\n",
    'env: [{{name: "API_TOKEN", value: "{}"}}]',
    "headers:\n  Authorization: Basic {}\n",
    "AWS_SECRET_ACCESS_KEY={}\n",
    "export PROXY_PASSWORD='{0} {0}'\n",
    "DB_PASS={0} {0}\n",
    'Environment="A=1" "PASSWORD={0} {0}"',
    'ARGS="--token={} --v=2"',
    'ARGS="--v=2 --token \\"{0} {0}\\""',
    "# kubeadm join a:6443 --token {0} --certificate-key {0}",
    "-----BEGIN EC PRIVATE KEY-----\n{0}\n{0}\n-----END EC PRIVATE KEY-----\n",
]

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
fragments = ["token", "password", "__hidden_0__", "__hidden_", "1__", TOKEN, "://", ": ", "--", *"=:@ \n\"'\\a|"]


@pytest.mark.parametrize("place", PLACES)
def test_no_part_of_a_secret_survives(place):
    for secret in ("Z", "ZZ9+/ZZ==", "/Z9Z/Z", "Z@Z!Z#Z$Z", "-Z"):
        text = place.format(secret)
        assert "Z" not in hidden(text)
        assert reveal(hidden(text), text) == text


@pytest.mark.parametrize("prefix", ["HTTPS_PROXY=http://", 'Environment="http_proxy=', "proxy-url: socks5://"])
@pytest.mark.parametrize("password", ["Z", "Z%40Z", "Z@Z:Z"])
def test_a_proxy_keeps_its_address_only(prefix, password):
    assert hidden(f"{prefix}me:{password}@proxy.example:3128") == f"{prefix}__hidden_0__@proxy.example:3128"


@pytest.mark.parametrize(
    ("output", "secret"),
    [
        ("the join with {} failed", TOKEN),
        ("[upload-certs] Using certificate key:\n{}\n", "0a" * 32),
        ("curl -H 'Authorization: Basic {}'", "ZZZZ"),
        ("sent Bearer {} twice", "eyJa.eyJb.c"),
    ],
)
def test_secrets_in_a_programs_output(output, secret):
    assert secret not in hidden(output.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        "name: ip-10-0-0-5.eu-west-1.compute.internal\nkubernetesVersion: v1.33.4",
        "name: worker.internalexamples",
        "taints:\n- key: node-role.kubernetes.io/control-plane\n  topologyKey: kubernetes.io/hostname",
        "client-key: /var/lib/kubelet/pki/kubelet-client-current.pem\ntokenFile: token.txt",
        "authorization:\n  mode: Webhook\nautomountServiceAccountToken: false",
        "bootstrapToken:\n  apiServerEndpoint: api.example:6443\n  token: ''\n  caCertHashes: [sha256:0123abcd]",
        "secret: {secretName: a}",
        "- name: hostname-override\n  value: secret.example",
        "--hostname-override=token --node-labels=key=value,monkey=a --provider-id=aws:///eu-west-1a/i-0aaaa1111",
        "--feature-gates=SomeToken=true,B=false --private-key=/etc/a.key --token --v=2",
        'Environment="TOKEN=" "A=--v=2"',
        "HTTP_PROXY=http://proxy.example:3128\nNO_PROXY=localhost,10.0.0.0/8",
        "# basic configuration, with the token from before",
    ],
)
def test_settings_stay_visible(text):
    assert hide(text) == (text, [])


def test_hidden_yaml_keeps_its_structure():
    text = 'a: {token: x, name: n}\nb:\n  password: "p\\"q\\x41"\n  token: |\n    x\n  name: n\n'
    loaded = yaml.safe_load(hidden(text))
    assert loaded["a"] == {"token": "__hidden_0__", "name": "n"}
    assert (list(loaded["b"]), loaded["b"]["name"]) == (["password", "token", "name"], "n")


@pytest.mark.parametrize("line", ["A=--token=a\\\\b --name=old", "A='--password=\"a b\" --name=old'", "A=--token a"])
def test_editing_the_hidden_text_equals_editing_the_real_one(line):
    def change(text):
        return _envfile.edit(text, "A", lambda value: _flags.edit(value, "name", "new"))

    assert reveal(change(hidden(line)), line) == change(line)


def test_placeholders_may_move_or_be_unknown():
    assert reveal("__hidden_1__ __hidden_0__ __hidden_2__", "token: a\nsecret: b") == "b a __hidden_2__"


@seeded
@given(st.lists(st.sampled_from(fragments), max_size=14).map("".join))
def test_reveal_undoes_hide(text):
    assert reveal(hidden(text), text) == text
