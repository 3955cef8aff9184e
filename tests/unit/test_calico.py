import json

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.files import FileCopies
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.calico import names
from tests.support.steps import facts

FOLDER, STORED = "/etc/cni/net.d", "/var/lib/calico/nodename"
CONFIG = f"{FOLDER}/05-pods.conf"
PLUGIN = {"type": "calico", "hostname": "edge-3"}


@pytest.mark.parametrize(
    ("file", "config"),
    [
        ("05-pods.conf", PLUGIN),
        ("pods.json", PLUGIN),
        ("10-canal.conflist", {"plugins": [{"type": "portmap", "nodename": "other"}, PLUGIN]}),
        ("00-multus.conf", {"type": "multus", "delegates": [{"plugins": [PLUGIN]}]}),
    ],
)
def test_calico_is_found_under_any_file_name(sandbox, file, config):
    host = sandbox.add("w").write(f"{FOLDER}/{file}", json.dumps(config, indent="\t"))
    claims = [(claim["name"], claim["source"]) for claim in facts(host)["names"] if claim["component"] == "cni"]
    assert claims == [("edge-3", f"{FOLDER}/{file}")]


@pytest.mark.parametrize(
    ("keys", "files", "expected"),
    [
        ({"nodename": "a"}, {STORED: "b"}, [("b", STORED), ("a", CONFIG)]),
        ({}, {STORED: "b\n"}, [("b", STORED)]),
        ({"nodename_file": "/opt/name"}, {"/opt/name": "c"}, [("c", "/opt/name")]),
        ({"nodename": ""}, {STORED: ""}, [("edge-3", CONFIG)]),
        ({"hostname": "", "nodename_file_optional": True}, {}, [("", CONFIG)]),
        ({"hostname": ""}, {}, []),
    ],
)
def test_calicos_precedence(keys, files, expected):
    assert list(names(FileCopies({CONFIG: json.dumps({**PLUGIN, **keys}), **files}))) == expected


@pytest.mark.parametrize("text", ['{"type": "bridge", "nodename": "a"}', '{"type": "bridge",', "[1]", '{"plugins": 1}'])
def test_another_plugins_file_says_nothing(text):
    assert list(names(FileCopies({CONFIG: text}, {f"{FOLDER}/other.json": "denied"}))) == []


@pytest.mark.parametrize(("path", "text"), [(CONFIG, '{"type": "calico",'), (f"{FOLDER}/01-calico.conf", "{")])
def test_calicos_broken_file_is_named_after_the_others_are_read(path, text):
    found = names(FileCopies({path: text, f"{FOLDER}/99.conf": json.dumps(PLUGIN)}))
    assert next(found)[0] == "edge-3"
    with pytest.raises(NodenameError, match=path):
        next(found)
