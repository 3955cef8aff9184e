"""What a release has stored still opens. The files in tests/fixtures/stored are as it wrote them, and never change."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._host import agent, lock, writer
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk
from ansible_collections.nodename.kube.plugins.module_utils._kube import lease, removed
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import TAINTED_WITH, summarise
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm import stash
from ansible_collections.nodename.kube.plugins.plugin_utils._audit.report import Report, Row
from ansible_collections.nodename.kube.plugins.plugin_utils._components import overrides
from ansible_collections.nodename.kube.plugins.plugin_utils._model.findings import finding
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import Variables, read_pins
from ansible_collections.nodename.kube.plugins.plugin_utils._naming import host_vars
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.rename import rename_record
from tests.simulation.api import SYSTEM, ModelApi
from tests.support.ansible import ROOT

STORED = ROOT / "tests/fixtures/stored"


@pytest.fixture
def host(sandbox):
    host = sandbox.add("w1")
    shutil.copytree(STORED / "state", host.path(paths.STATE))
    return host


def test_the_rename_record_opens_whole(host):
    text = host.inspect().snapshot["rename_record"]
    assert rename_record.load(text).dumps() == text
    with pytest.raises(NodenameError, match="from a later release"):
        rename_record.load(text.replace('"schema": 1', '"schema": 2'))


def test_the_journal_still_leads_back(host, monkeypatch):
    monkeypatch.setattr(writer, "run", lambda *args, **options: "")
    monkeypatch.setattr(writer, "_restart_kubelet", lambda *args: False)
    host.write(paths.EXTRA_ARGS_DEB, "new").write(paths.EXTRA_ARGS_RPM, "added")
    with pytest.raises(NodenameError, match="previous files were restored"):
        writer.write_and_restart(Disk(str(host.root)), {}, {}, 0, 1)
    assert host.read(paths.EXTRA_ARGS_DEB) == "KUBELET_EXTRA_ARGS=--v=2\n"
    assert not host.path(paths.EXTRA_ARGS_RPM).exists()


@pytest.mark.parametrize("other", [paths.INIT_PENDING, paths.JOIN_PENDING])
def test_each_marker_counts(host, other):
    host.path(other).unlink()
    assert host.inspect().pending


def test_the_stash_is_put_back(host, monkeypatch):
    for name in ("STASH", "MANIFESTS", "PKI", "KUBERNETES", "KUBELET_FOLDER"):
        monkeypatch.setattr(paths, name, str(host.path(getattr(paths, name))))
    stash.save()  # as the reset of a resumed run does
    assert stash.finish()
    assert [host.read(f"/etc/kubernetes/{path}") for path in ("manifests/own.yaml", "pki/oidc/ca.pem")] == ["own\n"] * 2


def test_the_annotations_are_read():
    api_node = json.loads((STORED / "node.json").read_text())
    node = summarise(api_node)
    assert (node["cordoned_by"], node["upgrading_to"]) == ("upgrade", "v1.34.3")
    assert api_node["metadata"]["annotations"][TAINTED_WITH] == "leaving=soon:NoSchedule"


def test_the_host_vars_block_is_no_pin_and_is_kept():
    text = (STORED / "host_vars.yml").read_text()
    given = Variables(yaml.safe_load(text))
    assert read_pins(given, given) == {}
    values = host_vars.variables("w1", ["--cluster-dns=10.96.0.10"], pinned=False)
    assert host_vars.with_block(text, Path("w1.yml"), values) == text


def test_a_report_keeps_every_key():
    found = finding("name_will_change", "kubelet", "It will lose its Node.")
    new = Report({"w1": Row("w1", "registered", [found])}, [finding("node_without_host", "", "A stray.")]).data()
    old = json.loads((STORED / "report.json").read_text())
    assert {key: new[key] for key in old} == old


def stored_in(api, folder, name):
    found = json.loads((STORED / name).read_text())
    return api.put(f"{folder}/{found['metadata']['name']}", found)


def test_the_record_of_removed_nodes_opens_whole_and_grows():
    api = ModelApi("blue", lambda *_: None)
    old = json.loads(stored_in(api, f"{SYSTEM}/configmaps", "removed.json")["data"]["nodes.json"])["nodes"][0]
    removed.record(api, [summarise({"metadata": {"name": "w2", "uid": "2"}})])
    first, second = removed.recorded(api.get(f"{SYSTEM}/configmaps/nodename-kube-removed")["data"]["nodes.json"])
    assert ({key: first.node[key] for key in old}, second.node["name"]) == (old, "w2")


def test_both_locks_still_name_their_holder(host):
    request = {"run": {"id": "other"}, "seconds": 1, "replace": "", "held": False}
    host.write(paths.LOCK_HOLDER, (STORED / "holder.json").read_text())
    api = ModelApi("blue", lambda *_: None)
    stored_in(api, "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases", "lease.json")
    for take, where in ((lock.take, Disk(str(host.root))), (lease.take, api)):
        with pytest.raises(lock.Busy, match="r3fa91c07e"):
            take(where, request)


def test_an_agents_hold_is_released(host, monkeypatch):
    hold = "/etc/systemd/system/k3s-agent.service.d/nodename-hold.conf"
    monkeypatch.setattr(agent, "run", lambda *args, **options: "")
    host.write(hold, (STORED / "nodename-hold.conf").read_text()).write("/certificate", "")
    agent.start(Disk(str(host.root)), {"unit": "k3s-agent", "identity": ["/certificate"]}, 0)
    assert not host.path(hold).exists()


def test_the_record_of_the_overrides_opens_whole():
    text = (STORED / "overrides.json").read_text()
    assert overrides.load_record(text).dumps() == text
    with pytest.raises(NodenameError, match="from a later release"):
        overrides.load_record(text.replace('"schema": 1', '"schema": 2'))
