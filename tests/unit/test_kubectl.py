import json
import subprocess
from types import SimpleNamespace

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import wait
from ansible_collections.nodename.kube.plugins.module_utils._kube import kubectl as kubectl_module
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import ApiError, Kubectl, failure_reason

REFUSED = "The connection to the server cp1:6443 was refused - did you specify the right host or port?"
FORBIDDEN = 'Error from server (Forbidden): nodes is forbidden: User "admin" cannot list resource "nodes"'
NOT_FOUND = 'Error from server (NotFound): nodes "w1" not found\n'
NO_SUCH_PATH = "Error from server (NotFound): the server could not find the requested resource"
UNTRUSTED = "Unable to connect to the server: tls: failed to verify certificate: x509: certificate is valid for cp1"
EXPIRED = "Error from server (Expired): The provided continue parameter is too old"


class Script:
    """Stands in for kubectl and the clock. A string is a failure, other answers are printed; the last repeats."""

    def __init__(self):
        self.answers = []
        self.calls = []
        self.now = 0.0

    def run(self, argv, _stdin, _timeout):
        self.calls.append(argv)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, str):
            return subprocess.CompletedProcess(argv, 1, "", answer)
        return subprocess.CompletedProcess(argv, 0, json.dumps(answer), "")

    def sleep(self, seconds):
        self.now += seconds

    @property
    def servers(self):
        return [next((word[9:] for word in argv if word.startswith("--server=")), "own") for argv in self.calls]


@pytest.fixture
def script(monkeypatch):
    fake = Script()
    monkeypatch.setattr(kubectl_module, "ProgramGroup", lambda: fake)
    for module in (kubectl_module, wait):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: fake.now, sleep=fake.sleep))
    return fake


def failure(function, *args, **options):
    with pytest.raises(ApiError) as caught:
        function(*args, **options)
    return caught.value


@pytest.mark.parametrize(
    ("stderr", "reason"),
    [
        (REFUSED, "Unreachable"),
        ("Unable to connect to the server: EOF", "Unreachable"),
        ("error: unexpected EOF", "Unreachable"),
        ("read tcp 10.0.0.1:1->10.0.0.2:6443: read: connection reset by peer", "Unreachable"),
        ("Error from server: etcdserver: leader changed", "ServiceUnavailable"),
        ("Error from server (TooManyRequests): try again later", "TooManyRequests"),
        ("Error from server (Conflict): the object has been modified", "Conflict"),
        ('error: failed to create configmap: configmaps "a" already exists', "AlreadyExists"),
        ("error: You must be logged in to the server (Unauthorized)", "Unauthorized"),
        ("Unable to connect to the server: getting credentials: exec: executable aws not found", "Unauthorized"),
        ("error: timed out waiting for the condition on nodes/w1", "Unknown"),
        (f"Warning: old\n{NOT_FOUND}", "NotFound"),
        (UNTRUSTED, "Untrusted"),
    ],
)
def test_reasons(stderr, reason):
    assert failure_reason(stderr) == reason


def test_command_line(script):
    script.answers = [{}]
    Kubectl("/bin/k", "/a b", "prod").run("cordon", "w1")
    assert script.calls == [["/bin/k", "--kubeconfig=/a b", "--context=prod", "--request-timeout=30s", "cordon", "w1"]]


def test_a_restart_is_ridden_out(script):
    script.answers = [*[REFUSED] * 20, "Error from server (InternalError): boom", FORBIDDEN, FORBIDDEN, {"a": 1}]
    assert Kubectl(retry_seconds=60).get("/x") == {"a": 1}


@pytest.mark.parametrize(
    ("stderr", "retry_seconds", "waited"),
    [(REFUSED, 0, 0), (REFUSED, 40, 40), (FORBIDDEN, 300, 15), (NOT_FOUND, 300, 0), (UNTRUSTED, 300, 0)],
)
def test_waiting_ends(script, stderr, retry_seconds, waited):
    script.answers = [stderr]
    assert failure(Kubectl(retry_seconds=retry_seconds).run, "get").stderr == stderr.strip()
    assert script.now == waited


def test_the_server_that_answered_is_remembered(script):
    script.answers = [REFUSED, UNTRUSTED, {}, {}, REFUSED, {}]
    kubectl = Kubectl(servers=["b", "c"])
    kubectl.run("get")
    kubectl.run("drain", retry=False)
    kubectl.run("get")
    assert script.servers == ["own", "b", "c", "c", "c", "own"]


def test_an_untrusted_spare_does_not_end_the_wait(script):
    script.answers = [REFUSED, UNTRUSTED, {}]
    assert Kubectl(servers=["b"], retry_seconds=5).get("/x") == {}


def test_without_retry_there_is_one_attempt_and_no_request_timeout(script):
    script.answers = [REFUSED]
    failure(Kubectl(servers=["b"], retry_seconds=60).run, "drain", "w1", retry=False)
    assert script.calls == [["kubectl", "drain", "w1"]]


def test_no_kubeconfig(script):
    script.answers = [REFUSED.replace("cp1:6443", "localhost:8080")]
    assert "no kubeconfig" in str(failure(Kubectl(servers=["b"], retry_seconds=60).nodes))
    assert len(script.calls) == 1


@pytest.mark.parametrize("answers", [[NOT_FOUND], [NO_SUCH_PATH, {"gitVersion": "v1.34.3"}]])
def test_get_gives_none_for_the_apis_404(script, answers):
    script.answers = list(answers)
    assert Kubectl().get("/x") is None


@pytest.mark.parametrize("answer", [NO_SUCH_PATH, REFUSED, FORBIDDEN, 'error: context "a" not found', [1]])
def test_get_raises_for_anything_else(script, answer):
    script.answers = [answer]
    failure(Kubectl().get, "/x")


def test_pages_are_read_on_demand(script):
    script.answers = [{"items": [1], "metadata": {"continue": "a+b"}}, {"items": None, "metadata": {"continue": "c"}}]
    script.answers.append({"items": [2]})
    items = Kubectl().items("/x", limit=1, labelSelector="a=b")
    assert (next(items), len(script.calls)) == (1, 1)
    assert list(items) == [2]
    assert script.calls[1][-1] == "/x?limit=1&labelSelector=a%3Db&continue=a%2Bb"


@pytest.mark.parametrize("second", [EXPIRED, REFUSED, NO_SUCH_PATH, {"kind": "Status"}])
def test_a_list_is_never_cut_short(script, second):
    script.answers = [{"items": [{}], "metadata": {"continue": "a"}}, second]
    failure(Kubectl(retry_seconds=3).nodes)


def test_errors_are_short_and_hold_no_token(script):
    script.answers = ["x" * 9000 + " Bearer hunter2 abcdef.0123456789abcdef."]
    error = failure(Kubectl().run, "get", "--token=hunter2")
    assert len(str(error)) < 2000
    assert not any(secret in f"{error}{error.stderr}" for secret in ("hunter2", "0123456789abcdef"))


def test_missing_kubectl(tmp_path):
    assert "Install kubectl" in str(failure(Kubectl(tmp_path / "kubectl", retry_seconds=60).nodes))


@pytest.mark.parametrize(
    ("body", "timeout", "message"), [("exec sleep 60", 0.1, "No result after 0.1"), ("exit 3", None, "Exit status 3")]
)
def test_a_process_that_hangs_or_dies(tmp_path, body, timeout, message):
    program = tmp_path / "kubectl"
    program.write_text(f"#!/bin/sh\n{body}\n")
    program.chmod(0o755)
    assert message in str(failure(Kubectl(program).run, "get", timeout=timeout))


def test_a_node_named_like_a_token_is_shown(script):
    script.answers = ["error: timed out on master.cluster01example with abcdef.0123456789abcdef"]
    error = str(failure(Kubectl().run, "get", "--raw", "/api/v1/nodes/master.cluster01example"))
    assert error.count("master.cluster01example") == 2
    assert "0123456789abcdef" not in error
