import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core import command_line
from ansible_collections.nodename.kube.plugins.module_utils._core.secrets import hidden, hidden_file, hide, reveal
from ansible_collections.nodename.kube.plugins.module_utils._systemd import envfile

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
        return envfile.edit(text, "A", lambda value: command_line.edit(value, "name", "new"))

    assert reveal(change(hidden(line)), line) == change(line)


def test_placeholders_may_move_or_be_unknown():
    assert reveal("__hidden_1__ __hidden_0__ __hidden_2__", "token: a\nsecret: b") == "b a __hidden_2__"


@seeded
@given(st.lists(st.sampled_from(fragments), max_size=14).map("".join))
def test_reveal_undoes_hide(text):
    assert reveal(hidden(text), text) == text


HOST = "master.cluster01example"
PROXIES = [
    "HTTPS_PROXY=http://{}@proxy.example:3128\nNO_PROXY=a",
    'Environment="http_proxy={}@proxy.example" "MAIL=a@b"',
    "proxy-url: socks5://{}@[fd00::1]:1080",
    '{{"httpProxy":"http://{}@proxy.example","mail":"a@b"}}',
    "curl --proxy http://{}@proxy.example --user a@b",
]


@seeded
@given(st.sampled_from(PROXIES), st.sampled_from(["Z", "Z@Z", "Z=Z", "Z/Z"]), st.text("Z1/@:#?=%+&;$[é", min_size=1))
def test_a_proxy_password_may_hold_any_character(place, user, password):
    assert hidden(place.format(f"{user}:{password}")) == place.format("__hidden_0__")


@pytest.mark.parametrize("password", ["Z Z", "Z/Z Z@Z", 'Z\\"Z', "Z'Z/Z"])
def test_a_proxy_password_with_blanks_or_quotes(password):
    text = f'HTTPS_PROXY="http://me:{password}@proxy.example"'
    assert "Z" not in hidden(text)
    assert reveal(hidden(text), text) == text


def test_a_password_with_a_slash_in_any_url():
    assert hidden("get https://me:a/b@mirror.example/v1") == "get https://__hidden_0__@mirror.example/v1"


@pytest.mark.parametrize(
    "text",
    [
        "https://registry.example:5000/pause@sha256:00",
        "image: registry.k8s.io/kube-proxy:v1.33.0@sha256:00",
        "HTTP_PROXY=http://proxy.example:3128 # ask ops@example.com",
        '{"httpProxy":"http://proxy.example:3128","mail":"a@b"}',
    ],
)
def test_an_at_sign_alone_is_no_password(text):
    assert hidden(text) == text


@pytest.mark.parametrize(
    "place",
    [
        'A="--hostname-override={} --v=2"',
        "--hostname_override \\\n  {}",
        "- --hostname-override\n- {}",
        "- name: hostname-override\n  value: '{}'",
        "nodeRegistration:\n  name: {0}\ncertSANs: [{0}]",
        'hostnameOverride: "{}"',
        '{{"nodename":"{}"}}',
        "NODE_NAME={}",
        "--node-labels=kubernetes.io/hostname={}",
        "--provider-id=kind://docker/{}",
        "server: https://{}/api",
        "controlPlaneEndpoint: {}:6443",
        'nodes "{}" not found',
        "the Node '{}' is not Ready",
        "User system:node:{} cannot",
        "kubectl drain --force {} failed",
    ],
)
def test_a_hostname_of_a_tokens_shape_stays_visible(place):
    assert hidden(f"{place.format(HOST)}\n# {TOKEN}") == f"{place.format(HOST)}\n# __hidden_0__"


@pytest.mark.parametrize(
    "place",
    [
        "{}",
        "{}\n",
        "https://{}@api.example",
        "https://api.example/{}",
        "username: {}",
        "# the token of this node: {}",
        "name: {0}\ntoken: {0}",
        "kubectl drain --token {}",
    ],
)
def test_a_token_beside_such_places_stays_hidden(place):
    assert hidden(place.format(TOKEN)).endswith(
        place.rpartition("{")[0][-6:] + "__hidden_0__" + place.rpartition("}")[2]
    )


@pytest.mark.parametrize("path", ["/etc/hostname", "/proc/sys/kernel/hostname", "/var/lib/calico/nodename"])
def test_a_file_that_holds_a_hostname(path):
    assert hidden_file(path, f"{HOST}\n") == f"{HOST}\n"
    assert hidden_file("/etc/default/kubelet", f"{TOKEN}\n") == "__hidden_0__\n"
