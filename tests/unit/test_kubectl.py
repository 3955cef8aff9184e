import json
from types import SimpleNamespace

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import wait
from ansible_collections.nodename.kube.plugins.module_utils._kube import kubectl as kubectl_module
from ansible_collections.nodename.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.nodename.kube.plugins.module_utils._kube.failures import printed_reason
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.nodename.kube.plugins.module_utils._kube.proxy import Reply
from ansible_collections.nodename.kube.plugins.module_utils._kube.session import Destination, Session


def status(code, reason, message="no", **more):
    return Reply(code, json.dumps({"kind": "Status", "reason": reason, "message": message, **more}).encode())


REFUSED = Reply(500, b"dial tcp 10.0.0.1:6443: connect: connection refused")
UNTRUSTED = Reply(500, b"tls: failed to verify certificate: x509: certificate is valid for cp1")
FORBIDDEN = status(403, "Forbidden")
NOT_FOUND = status(404, "NotFound", details={"name": "w1"})
NO_SUCH_PATH = Reply(404, b"404 page not found")
EXPIRED = status(410, "Expired")


class Script:
    """Stands in for the proxies and the clock. The last answer repeats."""

    def __init__(self):
        self.answers, self.servers, self.paths = [], [], []
        self.now = 0.0
        self.target = Destination("a", {"server": "https://cp1"})

    def proxy(self, session, server):
        session.target = self.target
        self.servers.append(server or "own")
        return SimpleNamespace(send=self.send, accepted=False, said=lambda: "")

    def send(self, _method, path, *_):
        self.paths.append(path)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        return answer if isinstance(answer, Reply) else Reply(200, json.dumps(answer).encode())

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def script(monkeypatch):
    fake = Script()
    monkeypatch.setattr(Session, "proxy", lambda session, server: fake.proxy(session, server))
    for module in (kubectl_module, wait):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: fake.now, sleep=fake.sleep))
    return fake


def failure(function, *args, **options):
    with pytest.raises(ApiError) as caught:
        function(*args, **options)
    return caught.value


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (REFUSED, "Unreachable"),
        (Reply(500, b"EOF"), "Unreachable"),
        (UNTRUSTED, "Untrusted"),
        (Reply(500, b"getting credentials: exec: executable aws not found"), "Unauthorized"),
        (Reply(502, b"<html>Bad Gateway</html>"), "ServiceUnavailable"),
        (Reply(429, b"Too many requests, please try again later."), "TooManyRequests"),
        (Reply(302, b""), "Unknown"),
        (status(500, "", "etcdserver: leader changed"), "InternalError"),
        (status(503, "ServiceUnavailable", "error trying to reach service: x509: unknown"), "ServiceUnavailable"),
        (status(409, "AlreadyExists"), "AlreadyExists"),
    ],
)
def test_reasons_for_a_request(script, answer, reason):
    script.answers = [answer]
    assert failure(Kubectl().request, "GET", "/x").reason == reason


@pytest.mark.parametrize(
    ("stderr", "reason"),
    [
        ("The connection to the server cp1:6443 was refused - did you specify the right host or port?", "Unreachable"),
        ("error: unexpected EOF", "Unreachable"),
        ("Error from server: etcdserver: leader changed", "ServiceUnavailable"),
        ("Warning: old\nError from server (Conflict): the object has been modified", "Conflict"),
        ("error: You must be logged in to the server (Unauthorized)", "Unauthorized"),
        ("Unable to connect to the server: x509: certificate is valid for cp1", "Untrusted"),
        ("error: no objects passed to apply", "Unknown"),
    ],
)
def test_reasons_for_a_command(stderr, reason):
    assert printed_reason(stderr) == reason


def program(folder, body):
    path = folder / "kubectl"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_command_line(tmp_path):
    printed = Kubectl(program(tmp_path, 'printf "%s|" "$@"'), "/a b", "prod").run("apply")
    assert printed == "--kubeconfig=/a b|--context=prod|--request-timeout=30s|apply|"


def test_a_restart_is_ridden_out(script):
    script.answers = [*[REFUSED] * 20, status(500, "InternalError"), FORBIDDEN, FORBIDDEN, {"a": 1}]
    assert Kubectl(retry_seconds=60).get("/x") == {"a": 1}


@pytest.mark.parametrize(
    ("answer", "retry_seconds", "waited"),
    [(REFUSED, 0, 0), (REFUSED, 40, 40), (FORBIDDEN, 300, 15), (NOT_FOUND, 300, 0), (UNTRUSTED, 300, 0)],
)
def test_waiting_ends(script, answer, retry_seconds, waited):
    script.answers = [answer]
    failure(Kubectl().retrying(retry_seconds).request, "GET", "/x")
    assert script.now == waited


def test_the_server_that_answered_is_remembered(script):
    script.answers = [REFUSED, UNTRUSTED, {}, {}, REFUSED, {}]
    kubectl = Kubectl(servers=["b", "c"])
    for retry in (True, False, False):
        kubectl.request("GET", "/x", retry=retry)
    assert script.servers == ["own", "b", "c", "c", "c", "own"]


def test_an_untrusted_spare_does_not_end_the_wait(script):
    script.answers = [REFUSED, UNTRUSTED, {}]
    assert Kubectl(servers=["b"], retry_seconds=5).get("/x") == {}


def test_without_retry_a_refusal_comes_at_once_with_its_message(script):
    script.answers = [status(429, "TooManyRequests", "It would violate the budget.")]
    error = failure(Kubectl(servers=["b"], retry_seconds=60).request, "POST", "/x", {}, retry=False)
    assert (error.said, script.servers, script.now) == ("It would violate the budget.", ["own"], 0)


def test_no_kubeconfig(script):
    script.answers, script.target = (
        [Reply(500, b"dial tcp [::1]:8080: connect: connection refused")],
        Destination("", {}),
    )
    assert "no kubeconfig" in str(failure(Kubectl(servers=["b"], retry_seconds=60).nodes))
    assert len(script.paths) == 1


@pytest.mark.parametrize("server", ["https://rancher/k8s/c-1", "https://rancher/k8s/c-1/", "rancher:443/k8s/c-1"])
def test_a_servers_path_comes_first(script, server):
    script.answers, script.target = [{}], Destination("a", {"server": server})
    Kubectl().get("/x")
    assert script.paths == ["/k8s/c-1/x"]


@pytest.mark.parametrize("answers", [[NOT_FOUND], [NO_SUCH_PATH, {"gitVersion": "v1.34.3"}]])
def test_get_gives_none_for_the_apis_404(script, answers):
    script.answers = list(answers)
    assert Kubectl().get("/x") is None


@pytest.mark.parametrize("answer", [NO_SUCH_PATH, status(404, "NotFound"), REFUSED, FORBIDDEN, [1]])
def test_get_raises_for_anything_else(script, answer):
    script.answers = [answer]
    failure(Kubectl().get, "/x")


def test_pages_are_read_on_demand(script):
    script.answers = [{"items": [1], "metadata": {"continue": "a+b"}}, {"items": None, "metadata": {"continue": "c"}}]
    script.answers.append({"items": [2]})
    items = Kubectl().items("/x", limit=1, labelSelector="a=b")
    assert (next(items), len(script.paths)) == (1, 1)
    assert list(items) == [2]
    assert script.paths[1] == "/x?limit=1&labelSelector=a%3Db&continue=a%2Bb"


@pytest.mark.parametrize("second", [EXPIRED, REFUSED, NO_SUCH_PATH, {"kind": "Status"}])
def test_a_list_is_never_cut_short(script, second):
    script.answers = [{"items": [{}], "metadata": {"continue": "a"}}, second]
    failure(Kubectl(retry_seconds=3).nodes)


def test_errors_are_short_and_hold_no_token(script):
    script.answers = [status(400, "BadRequest", "x" * 9000 + " Bearer hunter2 abcdef.0123456789abcdef.")]
    error = failure(Kubectl().get, "/x")
    assert len(str(error)) < 2000
    assert not any(secret in f"{error}{error.said}" for secret in ("hunter2", "0123456789abcdef"))


def test_missing_kubectl(tmp_path):
    assert "Install kubectl" in str(failure(Kubectl(tmp_path / "kubectl", retry_seconds=60).nodes))


@pytest.mark.parametrize(
    ("body", "timeout", "message"), [("exec sleep 60", 0.1, "No result after 0.1"), ("exit 3", None, "Exit status 3")]
)
def test_a_process_that_hangs_or_dies(tmp_path, body, timeout, message):
    assert message in str(failure(Kubectl(program(tmp_path, body)).run, "get", timeout=timeout))


def test_a_node_named_like_a_token_is_shown(script):
    script.answers = [status(504, "Timeout", "timed out on master.cluster01example with abcdef.0123456789abcdef")]
    error = str(failure(Kubectl().get, "/api/v1/nodes/master.cluster01example"))
    assert error.count("master.cluster01example") == 2
    assert "0123456789abcdef" not in error
