"""The callback `brief`, on tasks of every kind."""

import sys

from tests.support.ansible import playbook

PLAY = """
- hosts: all
  gather_facts: false
  tasks:
    - {name: Quiet, ansible.builtin.set_fact: {a: 1}}
    - {name: Skipped, ansible.builtin.debug: {msg: unseen}, when: false}
    - {name: Ignored, ansible.builtin.fail: {msg: unseen}, ignore_errors: true}
    - {name: Say, ansible.builtin.debug: {msg: "{{ item }}"}, loop: [hello], when: inventory_hostname == 'a'}
    - {name: Say in secret, ansible.builtin.debug: {msg: "{{ secret }}"}, no_log: true}
    - name: Write
      ansible.builtin.copy: {content: "new line\\n", dest: "{{ playbook_dir }}/{{ inventory_hostname }}"}
    - name: Write in secret
      ansible.builtin.copy: {content: "{{ item }}", dest: "{{ playbook_dir }}/hidden"}
      loop: ["{{ secret }}"]
      no_log: true
      run_once: true
    - name: Fail in secret
      ansible.builtin.fail: {msg: "{{ item }}"}
      loop: ["{{ secret }}"]
      no_log: true
      when: inventory_hostname == 'c'
    - block:
        - {name: Try, ansible.builtin.fail: {msg: "{{ inventory_hostname }}: the disk is full"}, loop: [1]}
      rescue:
        - {name: Stop, ansible.builtin.fail: {msg: "{{ ansible_failed_result.results[0].msg }}"}}
"""


def test_changes_and_errors_are_shown_once_and_nothing_that_is_hidden(tmp_path):
    (tmp_path / "play.yml").write_text(PLAY)
    env = {"ANSIBLE_STDOUT_CALLBACK": "nodename.kube.brief", "ANSIBLE_PYTHON_INTERPRETER": sys.executable}
    options = ("-i", "a,b,c", "-c", "local", "--forks=1", "--diff", "-e", "secret=hunter2")
    run = playbook(tmp_path / "play.yml", *options, env=env).fails("a: Write: --- before", "+new line")
    assert [word for word in ("hunter2", "unseen", "Quiet", "TASK", "PLAY", "WARNING") if word in run.output] == []
    assert run.output.startswith("a: hello\n")
    assert run.output[run.output.index("changed: Write (") :].splitlines() == [
        "changed: Write (a, b, c)",
        "changed: Write in secret",
        "error: Fail in secret (c)",
        "It failed, and no_log hides why.",
        "error: Try (a)",
        "the disk is full",
        "error: the same on 1 more host (b)",
        "Failed (a, b, c).",
    ]
