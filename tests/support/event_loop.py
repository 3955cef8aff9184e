"""The loop of the playbook events in this process, and Nodes for it to drain."""

import contextlib
import os
import signal
import subprocess
from unittest import mock

from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.workflow import handle_queue
from tests.support import ansible
from tests.support.event_queue import instance
from tests.support.fleet import through
from tests.support.hosts.relay import Relay
from tests.support.steps import context_for

PODS = "/api/v1/namespaces/default/pods"


def add_node(api, number, grace=0, **more):
    """The Node `nN` with the pod `pN`. No kubelet confirms that a pod with a grace period has stopped."""
    api.create_node(f"n{number}", **{"provider_id": f"aws:///eu-west-1a/{instance(number)}", **more})
    add_pod(api, f"p{number}", f"n{number}", f"p{number}", grace)


def add_pod(api, name, node, app, grace=0):
    spec = {"nodeName": node, "terminationGracePeriodSeconds": grace, "containers": [{"name": "a", "image": "a"}]}
    api.request("POST", PODS, {"metadata": {"name": name, "labels": {"app": app}}, "spec": spec})
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    api.request("PATCH", f"{PODS}/{name}/status", {"status": status})


def cordoned(api):
    nodes = api.request("GET", "/api/v1/nodes")["items"]
    return {node["metadata"]["name"] for node in nodes if node["spec"].get("unschedulable")}


def pods(api):
    return {pod["metadata"]["name"] for pod in api.request("GET", PODS)["items"]}


def handle(api, queue, check=False, **variables):
    """The step's result, with all that it printed or warned of as `said`."""
    given = {"inventory_hostname": "localhost", "__events_route": {"routes": [""]}, "nodename_queue_url": queue.url}
    context = context_for("events", {**given, **through(api), **variables}, check=check, delegate="localhost")
    context.runner.show = context.notes.append
    with mock.patch.dict(os.environ, queue.env), context.cleanup:
        return {**dispatch(handle_queue, context, {"route": ""}), "said": "\n".join(context.notes)}


@contextlib.contextmanager
def started(argv, env, log, cwd=None):
    with log.open("w") as output:
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "start_new_session": True}
        process = subprocess.Popen(argv, env=ansible.environment(env), cwd=cwd, **options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def noting_kubectl(api, folder):
    """A kubectl that notes its changes, and a function that lists the cordons and drains as (verb, Node)."""
    noted, wrapper = [], folder / "noting-kubectl"
    relay = api.cleanup.enter_context(Relay(api, lambda words, _: noted.append(tuple(words.split()))))
    wrapper.write_text(f'#!/bin/sh\nexec "{api.bin / "kubectl"}" "$@" --server={relay.url}\n')
    wrapper.chmod(0o755)
    return str(wrapper), lambda: [words for words in noted if words[0] in ("cordon", "drain")]
