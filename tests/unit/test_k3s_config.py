"""How k3s and RKE2 merge their files, flags and environment."""

import json
import random

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.files import FileCopies
from ansible_collections.nodename.kube.plugins.module_utils._core.secrets import hidden, reveal
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.k3s_config import merge, passed_on, read_start
from tests.support.layouts import TOKEN, supervisor

CONFIG = "/etc/rancher/k3s/config.yaml"


def merged(*texts):
    return [f"{each.name}={each.value}" for each in merge({f"/{n}": text for n, text in enumerate(texts)})]


def start(*arguments, files=None, **more):
    return read_start(
        "k3s", "k3s-agent", FileCopies({**supervisor("k3s", "agent", *arguments, **more), **(files or {})})
    )


@pytest.mark.parametrize(
    ("texts", "flags"),
    [
        (["a: 1\nb: 2", "a: 3"], ["a=3", "b=2"]),
        (["a: [1, 2]", "a: [3, '', 4.5]"], ["a=3", "a=", "a=4.5"]),
        (["a: 1", "a+: 2"], ["a=1", "a=2"]),
        (["a: [1, 2]", "a+: [3]"], ["a=1", "a=2", "a=3"]),
        (["a+: [1, 2]"], ["a=1", "a=2"]),
        (["a: 1", "a+: 2", "a: 3"], ["a=3"]),
        (["a: 1\na+: 2\na: 3\na+: 4"], ["a=3", "a=4"]),
        (["a:\nb: false\nc: yes\nd: 'yes'\ne: 010"], ["a=", "b=false", "c=true", "d=yes", "e=8"]),
        (["a: 1\nb:", "a+:\nb+: 2"], ["a=1", "b=2"]),
        (["a: 1", "a: []"], []),
        (["a: 1\n---\na: 2", "", "# nothing"], ["a=1"]),
        (['\ufeff# mine\r\n"a": " 1 " # why\r\n', '{\n\t"b": "2"}'], ["a=1", "b=2"]),
    ],
)
def test_files_are_merged(texts, flags):
    assert merged(*texts) == flags


def saved(settings, chance):
    """In one of the ways in which people save a file."""
    style = chance.choice([None, '"', "'"])
    block = yaml.safe_dump(settings, sort_keys=False, default_style=style, default_flow_style=chance.random() < 0.3)
    text = chance.choice([block, f"# a: note\n---\n{block}\n# end", json.dumps(settings, indent="\t")])
    return chance.choice(["", "\ufeff"]) + text.replace("\n", chance.choice(["\n", "\r\n"]))


def test_a_key_has_its_last_plain_value_and_all_that_is_added_after_it():
    chance = random.Random(7)
    for _ in range(200):
        words = [f"w{number}" for number in chance.sample(range(99), 6)]
        files = [
            {
                key: chance.choice([words[0], words[: chance.randrange(4)]])
                for key in chance.sample(["a", "a+", "b+"], 2)
            }
            for _ in range(chance.randrange(1, 5))
            if not chance.shuffle(words)
        ]
        found = merged(*(saved(settings, chance) for settings in files))
        for key in "ab":
            expected = []
            for written, value in reversed([pair for each in files for pair in each.items() if pair[0][0] == key]):
                expected[:0] = [value] if isinstance(value, str) else value
                if written == key:
                    break
            assert [flag for flag in found if flag[0] == key] == [f"{key}={each}" for each in expected], files


@pytest.mark.parametrize(
    ("arguments", "more", "name"),
    [
        ((), {"environment": "K3S_NODE_NAME=env"}, "env"),
        ((), {"environment": "K3S_NODE_NAME=env", "config": "node-name: file"}, "file"),
        ((), {"environment": "K3S_NODE_NAME=env", "config": "node-name:"}, ""),
        (("--node-name", "flag"), {"config": "node-name: file"}, "flag"),
        (("-node-name=one", "--debug", "--node-name=two"), {}, "two"),
        ((), {"files": {f"{CONFIG}.d/9.YML": "node-name: nine", f"{CONFIG}.d/10.yaml": "node-name: ten"}}, "nine"),
        ((), {"files": {f"{CONFIG}.d/.a.yaml": "node-name: dot", f"{CONFIG}.d/b.yaml.bak": "node-name: no"}}, "dot"),
        ((), {"config": "node-name: file", "files": {f"{CONFIG}.d/sub/a.yaml": "node-name: no"}}, "file"),
        (("-c", "/a", "--config=/b"), {"files": {"/a": "node-name: a", "/b": "node-name: b"}}, "a"),
        (("-c=/a",), {"environment": "K3S_CONFIG_FILE=/b", "files": {"/b.d/1.yml": "node-name: b"}}, "b"),
    ],
)
def test_the_strongest_name_counts(arguments, more, name):
    assert start(*arguments, **more).last("node-name").value == name


def test_the_commands_arguments_for_the_kubelet_come_after_the_files():
    found = start("--kubelet-arg", "--v=2", "--kubelet-arg=fail-swap-on", config="kubelet-arg: ['--max_pods=a=b']")
    flags = [(each.name, each.value) for each in passed_on(found.every("kubelet-arg"))]
    assert flags == [("max-pods", "a=b"), ("v", "2"), ("fail-swap-on", "true")]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({CONFIG: f"token: [{TOKEN}"}, "not valid YAML"),
        ({"/etc/default/k3s-agent": "K3S_CONFIG_FILE=https://127.0.0.1:9/c"}, "no absolute path"),
        ({"/etc/systemd/system/k3s-agent.service": f"[Service]\nExecStart=/opt/run {TOKEN}"}, "call k3s directly"),
    ],
)
def test_what_cannot_be_read_is_an_error(files, words):
    with pytest.raises(NodenameError, match=words) as error:
        start(files=files)
    assert TOKEN not in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{key}: {TOKEN}" for key in ("t", "agent-token", '"token"', "token+")),
        *(f"token: {value}" for value in (f"\n  {TOKEN}", f"&a {TOKEN}", f"!!str {TOKEN}", f"/{TOKEN}")),
        *(f"token: >-\r\n  {TOKEN}\r\n", f'{{"server": "a", "t": "{TOKEN}"}}', f"bad K10{'a' * 64}::server:{TOKEN}"),
        *(f"ExecStart=k3s agent {flag}{TOKEN}" for flag in ("-t ", "-t=", "--token \\\n  ", "--debug --t ")),
        *(
            f"ExecStart=k3s \\\n server \\\n\t'{flag}' \\\n\t'{TOKEN}' \\\n"
            for flag in ("-t", "--token", "--agent-token")
        ),
    ],
)
def test_the_join_token_is_hidden_however_it_is_written(text):
    assert TOKEN not in hidden(text)
    assert reveal(hidden(text), text) == text


def test_the_settings_beside_a_token_stay_readable():
    text = "token:\nnode-name: a\ntoken-file: /t\nexec: k3s agent --token-file /t --node-name b\n"
    assert hidden(text) == text
