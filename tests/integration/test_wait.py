"""Waiting for a Node on a real API server."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube import node_changes
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from tests.support.kubernetes import NEW, OLD


@pytest.fixture
def wait(api, monkeypatch):
    monkeypatch.setattr(node_changes, "_NETWORK_GRACE", 0)
    kubectl = Kubectl(str(api.bin / "kubectl"), api.kubeconfig)
    return lambda name, **options: node_changes.wait(kubectl, name, timeout=0, **options)


def not_ready(message):
    return {"conditions": [{"type": "Ready", "status": "False", "message": message}]}


def test_only_the_lack_of_a_network_plugin_may_be_a_warning(api, wait):
    api.create_node("bare", status=not_ready("NetworkReady=false reason:NetworkPluginNotReady"))
    api.create_node("broken", status=not_ready("container runtime is down"))
    (note,) = wait("bare", network_optional=True)["notes"]
    assert note.startswith("Node bare waits for a network plugin")
    with pytest.raises(NodenameError, match=r"not Ready .*NetworkPluginNotReady"):
        wait("bare")
    with pytest.raises(NodenameError, match=r"not Ready \(container runtime is down"):
        wait("broken", network_optional=True)


def test_the_node_must_have_the_name_and_the_version(api, wait):
    api.create_node("w1.example", kubelet_version=OLD)
    assert wait("w1.example", version=OLD) == {}
    with pytest.raises(NodenameError, match=f"its kubelet is {OLD}, not {NEW}"):
        wait("w1.example", version=NEW)
    with pytest.raises(NodenameError, match="it is not registered"):
        wait("w1")
