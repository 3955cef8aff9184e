"""The upgrade's questions and pauses, on a terminal."""

import contextlib
import json
import termios

import pexpect
import pytest

from tests.support import ansible

QUIET = {"pending": True, "ask_to_upgrade": False, "wait_to_upgrade": 0}
PLAY = {
    "hosts": "all",
    "gather_facts": False,
    "serial": 3,
    "vars": {"__upgrade_next": "upgrade"},
    "tasks": [
        {"ansible.builtin.include_role": {"name": "nodename.kube.upgrade", "tasks_from": "pause"}},
        {"ansible.builtin.debug": {"msg": "going on"}},
    ],
}


@pytest.fixture
def start(tmp_path):
    """Starts the pause of one batch, given how each host's plan differs from QUIET."""

    def spawn(**plans):
        hosts = {
            host: {"__resolve_node": {"name": f"node-{host}", "plan": {**QUIET, **plan}}}
            for host, plan in plans.items()
        }
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        (tmp_path / "play.json").write_text(json.dumps([PLAY]))
        program, args = str(ansible.BIN / "ansible-playbook"), ["-i", "hosts.json", "play.json"]
        terminal = pexpect.spawn(program, args, cwd=tmp_path, env=ansible.environment(), timeout=120, encoding="utf-8")
        return stack.enter_context(terminal)

    with contextlib.ExitStack() as stack:
        yield spawn


def answer(terminal, key, reply):
    """Ansible drops what is typed before it listens in raw mode, so the key is pressed until it replies."""
    for _ in range(60):
        if not termios.tcgetattr(terminal.child_fd)[3] & termios.ICANON:
            terminal.send(key)
        if terminal.expect_exact([pexpect.TIMEOUT, reply], timeout=1):
            return
    pytest.fail(terminal.before)


def test_any_host_makes_the_batch_ask_and_the_question_names_all_that_are_upgraded(start):
    terminal = start(a={"wait_to_upgrade": 600}, b={"pending": False}, c={"ask_to_upgrade": True})
    terminal.expect_exact("Press Enter to upgrade node-a, node-c, or Ctrl+C to stop")
    answer(terminal, "\r", "going on")
    assert "failed=0" in terminal.read()


def test_ctrl_c_at_the_question_stops_this_batch_and_the_next(start):
    terminal = start(a={}, b={"ask_to_upgrade": True}, c={}, d={})
    terminal.expect_exact("Press Enter to upgrade")
    answer(terminal, "\x03", "to abort")
    answer(terminal, "a", "user requested abort")
    assert "going on" not in terminal.read()


def test_the_batch_waits_for_the_longest_time_of_the_hosts_that_are_upgraded(start):
    output = start(a={}, b={"wait_to_upgrade": 1}, c={"pending": False, "ask_to_upgrade": True}).read()
    assert "Pausing for 1 seconds" in output
    assert "going on" in output
