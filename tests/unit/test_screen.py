"""Tables, lists, and commands that can be pasted."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.text import capped, listed
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import commands
from ansible_collections.nodename.kube.plugins.plugin_utils._model import screen

DOMAIN = "eu-west-1.compute.internal"
HEADER = ("HOST", "NODE", "VERSION", "ADDRESS")
ROWS = [(f"ip-10-0-0-{n}.{DOMAIN}", f"ip-10-0-0-{n}.{DOMAIN}", "v1.34.3", "10.0.0.10") for n in range(3)]


@pytest.fixture(autouse=True)
def width(monkeypatch):
    monkeypatch.setattr(screen, "WIDTH", 80)


def test_a_shared_domain_is_given_once_where_the_names_do_not_fit():
    assert screen.table(HEADER, [*ROWS[:2], ("other.example.com", "ip-10-0-0-9", "v1.34.3", "10.0.0.10")]) == [
        "HOST               NODE           VERSION  ADDRESS",
        "ip-10-0-0-0.*      ip-10-0-0-0.*  v1.34.3  10.0.0.10",
        "ip-10-0-0-1.*      ip-10-0-0-1.*  v1.34.3  10.0.0.10",
        "other.example.com  ip-10-0-0-9    v1.34.3  10.0.0.10",
        f"* is {DOMAIN}",
    ]


def test_a_wide_terminal_shows_whole_names(monkeypatch):
    monkeypatch.setattr(screen, "WIDTH", 120)
    assert [tuple(line.split()) for line in screen.table(HEADER, ROWS)] == [HEADER, *ROWS]


def test_one_long_name_folds_only_its_own_row():
    lines = screen.table(("HOST", "NODE"), [("a", "a"), ("b", "b"), ("h" * 63, "n" * 63)])
    assert lines == ["HOST  NODE", "a     a", "b     b", "h" * 63, f"    {'n' * 63}"]


def test_lists_count_what_they_leave_out():
    assert [listed("abc", 3), listed("abc", 2), listed("abc", room=1)] == ["a, b, c", "a, b and 1 more", "a and 2 more"]
    assert capped(["A.", "B."], "problem", 1) == ["A.", "There is 1 more problem."]
    pods = [f"default/web-{number}" for number in range(20)]
    assert screen.fitted("Pods", pods, 6) == f"Pods: {', '.join(pods)}."
    assert screen.fitted("Pods", pods, 2) == f"Pods: {', '.join(pods[:4])} and 16 more."


GIVEN = commands.Invocation(["-i", "my hosts"], {"nodename_kubeconfig": "/a b", "nodename_ec2_api": True}, "/a b", "x")
OPTIONS = ["-i", "my hosts", "-e", json.dumps({"nodename_kubeconfig": "/a b"}), "-e", "nodename_ec2_api=true"]


@pytest.mark.parametrize(
    ("command", "added"),
    [
        ("ansible-playbook nodename.kube.prune", OPTIONS),
        ("kubectl delete node n", ["--kubeconfig=/a b", "--context=x"]),
        ("systemctl start kubelet", []),
    ],
)
def test_a_fix_gets_what_the_run_was_given(command, added):
    start = "Even `kubectl delete node` leaves it. Fix: if it is gone:"
    words, whole = commands.split(commands.completed(f"{start} {command}", GIVEN))
    assert (words, shlex.split(whole)) == (start, [*command.split(), *added])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.one_of(st.just("-e"), st.text("ab '\"$\\", max_size=30)), min_size=1, max_size=8))
def test_a_folded_command_means_the_same_to_a_shell(words):
    assert shlex.split("\n".join(commands.folded(shlex.join(words), 40)).replace(" \\\n", " ")) == words
