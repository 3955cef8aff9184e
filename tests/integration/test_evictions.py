"""The operations that drain, in this process and against a real API server."""

import time

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube import drain
from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES
from ansible_collections.nodename.kube.plugins.module_utils._kube.disruption import evictions, forecast
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from tests.support.pods import BUDGETS, protect

PODS = "/api/v1/namespaces/default/pods"
DAEMON_SETS = "/apis/apps/v1/namespaces/default/daemonsets"
CONTAINERS = [{"name": "a", "image": "a"}]
EVICT = drain.Attempt(timeout=60, grace_period=-1, delay=0, evict=True)
TOLERANT = {"tolerations": [{"operator": "Exists"}]}


class Watched(Kubectl):
    """`before` and `after` are called around each eviction, and `asked` lists the pods."""

    def __init__(self, api):
        super().__init__(api.bin / "kubectl", api.kubeconfig)
        self.asked, self.before, self.after = [], lambda pod: None, lambda pod: None

    def request(self, method, path, *args, **options):
        if not path.endswith("/eviction"):
            return super().request(method, path, *args, **options)
        self.asked.append(pod := path.split("/")[-2])
        self.before(pod)
        answer = super().request(method, path, *args, **options)
        self.after(pod)
        return answer


@pytest.fixture
def kubectl(api):
    api.create_node("n")
    with Watched(api) as opened:
        yield opened
    api.request("DELETE", DAEMON_SETS)


def add_pod(api, name, node="n", phase="Running", metadata=None, pods=PODS, **spec):
    spec = {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": CONTAINERS, **spec}
    api.request("POST", pods, {"metadata": {"name": name, "labels": {"app": name}, **(metadata or {})}, "spec": spec})
    status = {"phase": phase, "conditions": [{"type": "Ready", "status": "True"}]}
    api.request("PATCH", f"{pods}/{name}/status", {"status": status})


def owned(kind, name, version="apps/v1", controller=True):
    return {
        "ownerReferences": [{"apiVersion": version, "kind": kind, "name": name, "uid": "u", "controller": controller}]
    }


def pods(api):
    return {pod["metadata"]["name"] for pod in api.request("GET", PODS)["items"]}


def run(kubectl, attempts=(EVICT,), owner="drain", name="n", **options):
    first = answer = drain.drain(kubectl, [name], owner, attempts, False, **options)
    while "resume" in answer:
        answer = drain.resume(kubectl, **answer["resume"])
    return first


def one_round(kubectl, uid="", attempt=EVICT):
    order = drain.Order(name="n", uid=uid, attempt=attempt, seconds_left=0)
    return drain.evict_round(kubectl, [order], "")["progress"]["n"]


def test_the_same_pods_go_as_with_kubectl_drain(api, kubectl):
    api.create_node("theirs")
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": CONTAINERS}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    api.request("POST", DAEMON_SETS, {"metadata": {"name": "live"}, "spec": spec})
    kinds = {
        "bare": {},
        "replica": {"metadata": owned("ReplicaSet", "r")},
        "daemon": {"metadata": owned("DaemonSet", "live")},
        "daemon-failed": {"metadata": owned("DaemonSet", "live"), "phase": "Failed"},
        "orphan": {"metadata": owned("DaemonSet", "deleted")},
        "other-daemon": {"metadata": owned("DaemonSet", "other", "apps.kruise.io/v1alpha1")},
        "not-controlled": {"metadata": owned("DaemonSet", "live", controller=False)},
        "mirror": {"metadata": {"annotations": {"kubernetes.io/config.mirror": "a"}}},
        "finished": {"phase": "Succeeded"},
        "pending": {"phase": "Pending"},
        "empty-dir": {"volumes": [{"name": "a", "emptyDir": {}}]},
        "unselected": {"metadata": {"labels": {"keep": "yes"}}},
        "tolerant": TOLERANT,
    }
    for node in ("n", "theirs"):
        for kind, options in kinds.items():
            add_pod(api, f"{node}.{kind}", node, **options)
    planned = forecast.read(kubectl, [{"name": "n", "ready": True, "selector": "!keep", "turn": 0}])["forecast"]["pods"]
    api.kubectl("drain", "theirs", "--force", "--ignore-daemonsets", "--delete-emptydir-data", "--pod-selector=!keep")
    run(kubectl, selector="!keep")
    ours, theirs = ({kind for kind in kinds if f"{node}.{kind}" in pods(api)} for node in ("n", "theirs"))
    assert ours == theirs == {"daemon", "mirror", "unselected"}
    assert sorted(planned["n"]) == sorted(f"default/{pod}" for pod in kubectl.asked)


@pytest.mark.parametrize(
    "kind", [TOLERANT, {"metadata": {**owned("StatefulSet", "s"), "generateName": "p"}}], ids=["tolerant", "pinned"]
)
def test_a_pod_that_comes_back_is_evicted_once(api, kubectl, kind):
    add_pod(api, "p", **kind)
    kubectl.after = lambda pod: add_pod(api, pod, **kind)
    run(kubectl)
    run(kubectl, owner="another", taint="later=yes:NoSchedule")
    assert (one_round(kubectl)["blocked"], drain.remaining_pods(kubectl, "n", ""), kubectl.asked) == ("", [], ["p"])

    add_pod(api, "ordinary")
    assert drain.remaining_pods(kubectl, "n", "") == ["default/ordinary"]
    api.kubectl("uncordon", "n")
    api.kubectl("cordon", "n")
    assert drain.remaining_pods(kubectl, "n", "") == ["default/ordinary", "default/p"]


def test_a_pod_that_was_replaced_on_another_node_stays(api, kubectl):
    add_pod(api, "p")
    kubectl.before = lambda pod: (api.request("DELETE", f"{PODS}/p"), add_pod(api, "p", "elsewhere"))
    run(kubectl)
    assert (pods(api), kubectl.asked) == ({"p"}, ["p"])


def test_several_budgets_end_an_attempt_at_once_and_the_fallback_overrides_them(api, kubectl):
    add_pod(api, "p")
    protect(api, "p")
    api.request("POST", BUDGETS, {"metadata": {"name": "all"}, "spec": {"minAvailable": 0, "selector": {}}})
    with pytest.raises(NodenameError, match=r"more than one PodDisruptionBudget.* The Node was uncordoned"):
        run(kubectl, undo=True)
    assert kubectl.asked == ["p"]
    add_pod(api, "slow", terminationGracePeriodSeconds=600)
    api.request("DELETE", f"{PODS}/slow")
    run(kubectl, [{**EVICT, "timeout": 1}, {**EVICT, "evict": False, "grace_period": 0}])
    assert pods(api) == set()


def test_a_pod_of_a_terminating_namespace_is_waited_for(api, kubectl):
    ending = "/api/v1/namespaces/ending"
    api.request("POST", "/api/v1/namespaces", {"metadata": {"name": "ending"}})
    add_pod(api, "p", pods=f"{ending}/pods")
    api.request("DELETE", ending)
    kubectl.before = lambda pod: len(kubectl.asked) == 2 and api.request("DELETE", f"{ending}/pods/p")
    run(kubectl)
    assert (kubectl.asked, api.find(f"{ending}/pods/p")) == (["p", "p"], None)


def test_without_a_kubelet_a_pod_is_waited_for_only_during_its_grace_period(api, kubectl):
    api.create_node("down", ready=False)
    add_pod(api, "p", "down", terminationGracePeriodSeconds=1)
    run(kubectl, name="down")
    assert api.find(f"{PODS}/p")["metadata"]["deletionTimestamp"] <= time.strftime("%FT%TZ", time.gmtime())
    assert not run(kubectl, name="down")["changed"]


def test_a_round_does_not_repeat_a_refused_eviction_at_once(api, kubectl, monkeypatch):
    monkeypatch.setattr(evictions, "_PAUSES", [60])
    for name in ("free", "held"):
        add_pod(api, name)
    protect(api, "held")
    run(kubectl, attempts=[])
    first, second = one_round(kubectl), one_round(kubectl.retrying(5))
    assert (first["done"], second["done"], sorted(kubectl.asked)) == (
        ["evict default/free from n"],
        [],
        ["free", "held"],
    )
    assert second["blocked"].endswith("These pods block it: default/held. A PodDisruptionBudget forbids it.")
    assert one_round(kubectl, attempt={**EVICT, "evict": False})["blocked"] == ""


def test_a_round_leaves_what_it_has_no_time_for_to_the_next(api, kubectl):
    for number in range(evictions.AT_ONCE + 1):
        add_pod(api, f"p{number}")
    run(kubectl, attempts=[])
    kubectl.before = lambda pod: time.sleep(0.3)
    assert one_round(kubectl)["blocked"]
    assert 0 < len(kubectl.asked) <= evictions.AT_ONCE
    assert any(not one_round(kubectl)["blocked"] for _ in range(evictions.AT_ONCE))


def test_only_the_checked_node_is_touched_and_only_while_it_is_cordoned(api, kubectl):
    add_pod(api, "p")
    with pytest.raises(NodenameError, match="no longer the one that was checked"):
        run(kubectl, uids={"n": "earlier"})
    assert one_round(kubectl)["called_off"]
    run(kubectl, attempts=[])
    progress = one_round(kubectl, uid="earlier")
    assert ("no longer the one" in progress["error"], progress["called_off"], kubectl.asked) == (True, False, [])


def test_a_cordon_lasts_until_its_last_reason_ends(api, kubectl):
    before = api.find(f"{NODES}/n")
    run(kubectl, owner="upgrade", exclude_lb=True)
    run(kubectl, owner="drain", taint="leaving=soon:NoSchedule")
    assert drain.uncordon(kubectl, ["n"], "upgrade", False)["notes"] == ["the Node n stays cordoned for drain."]
    assert api.find(f"{NODES}/n")["spec"]["unschedulable"]
    assert drain.uncordon(kubectl, ["n"], "drain", False)["done"] == ["untaint n leaving=soon:NoSchedule", "uncordon n"]
    after = api.find(f"{NODES}/n")
    assert (after["spec"], after["metadata"]["labels"]) == (before["spec"], before["metadata"]["labels"])
