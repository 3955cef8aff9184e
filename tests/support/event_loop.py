"""The loop of the playbook events in this process, and Nodes for it to drain."""

import os
from unittest import mock

from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.base.step import dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.workflow import handle_queue
from tests.support.event_queue import instance
from tests.support.fleet import through
from tests.support.hosts.relay import Relay
from tests.support.steps import context_for

PODS = "/api/v1/namespaces/default/pods"


def add_node(api, number, grace=0, **more):
    """The Node `nN` with the pod `pN`. No kubelet confirms that a pod with a grace period has stopped."""
    api.create_node(f"n{number}", **{"provider_id": f"aws:///eu-west-1a/{instance(number)}", **more})
    spec = {
        "nodeName": f"n{number}",
        "terminationGracePeriodSeconds": grace,
        "containers": [{"name": "a", "image": "a"}],
    }
    api.request("POST", PODS, {"metadata": {"name": f"p{number}", "labels": {"app": f"p{number}"}}, "spec": spec})
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    api.request("PATCH", f"{PODS}/p{number}/status", {"status": status})


def cordoned(api):
    nodes = api.request("GET", "/api/v1/nodes")["items"]
    return {node["metadata"]["name"] for node in nodes if node["spec"].get("unschedulable")}


def pods(api):
    return {pod["metadata"]["name"] for pod in api.request("GET", PODS)["items"]}


def handle(api, queue, check=False, **variables):
    """The step's result, with all that it printed or warned of as `said`."""
    given = {"inventory_hostname": "localhost", "__events_route": {"route": ""}, "nodename_queue_url": queue.url}
    context = context_for("events", {**given, **through(api), **variables}, check=check, delegate="localhost")
    context.runner.show = context.notes.append
    with mock.patch.dict(os.environ, queue.env):
        return {**dispatch(handle_queue, context, {}), "said": "\n".join(context.notes)}


def noting_kubectl(api, folder):
    """A kubectl that notes its changes, and a function that lists the cordons and drains as (verb, Node)."""
    noted, wrapper = [], folder / "noting-kubectl"
    relay = api.cleanup.enter_context(Relay(api, lambda words, _: noted.append(tuple(words.split()))))
    wrapper.write_text(f'#!/bin/sh\nexec "{api.bin / "kubectl"}" "$@" --server={relay.url}\n')
    wrapper.chmod(0o755)
    return str(wrapper), lambda: [words for words in noted if words[0] in ("cordon", "drain")]
