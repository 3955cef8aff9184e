"""Where kubectl is tried, and in which order."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.paths import ADMIN_KUBECONFIG
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import CONTROLLER
from ansible_collections.nodename.kube.plugins.plugin_utils._model.host import Host
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import step_named
from tests.support.fleet import dead_host
from tests.support.steps import context_for

ADMIN = Host("admin", Settings({}), snapshot={"present": [ADMIN_KUBECONFIG], "has_kubeconfig": True})
NEW = Host("new", Settings({}), snapshot={"present": []})
WORKER = Host("worker", Settings({}), snapshot={"has_kubeconfig": True})


def routes(workflow, batch, control_planes, **variables):
    task_vars = {
        "inventory_hostname": "first",
        "ansible_play_batch": [host.name for host in batch],
        "ansible_inventory_sources": [],
        "groups": {"all": control_planes, "kube_control_plane": control_planes},
        "hostvars": {"outside": {}, **{host.name: {"__resolve_host": {"host": host.dumps()}} for host in batch}},
        **variables,
    }
    return dispatch(step_named("resolve.find_routes"), context_for(workflow, task_vars), {})


@pytest.mark.parametrize(
    ("workflow", "batch", "control_planes", "variables", "unset", "with_kubeconfig"),
    [
        ("names", [ADMIN, NEW], ["admin", "new", "outside"], {}, ["outside", "admin"], ["outside", "admin"]),
        ("names", [NEW], ["new"], {}, [], []),
        ("names", [WORKER], [], {}, [], [CONTROLLER]),
        ("names", [ADMIN], ["admin"], {"nodename_check_nodes": False}, [], []),
        ("audit", [ADMIN], ["admin"], {"nodename_kubeconfig": "named"}, [CONTROLLER], [CONTROLLER]),
        ("audit", [WORKER], ["outside"], {"nodename_root": "/folder"}, [], []),
        ("upgrade", [WORKER], [], {}, [], []),
        ("drain", [], ["outside"], {}, ["outside"], ["outside", CONTROLLER]),
        ("drain", [], [], {}, [CONTROLLER], [CONTROLLER]),
    ],
)
def test_routes(monkeypatch, workflow, batch, control_planes, variables, unset, with_kubeconfig):
    monkeypatch.delenv("KUBECONFIG", raising=False)
    assert routes(workflow, batch, control_planes, **variables)["routes"] == unset
    monkeypatch.setenv("KUBECONFIG", "unnamed")
    assert routes(workflow, batch, control_planes, **variables)["routes"] == with_kubeconfig


def test_a_dead_control_plane_is_a_failure_and_not_tried_again():
    found = routes("audit", [dead_host("dead"), ADMIN], ["dead", "admin"])
    assert (found["routes"], list(found["failures"])) == (["admin"], ["dead"])
