"""match_node and event_instance_ids inside Ansible, which hands filters its own kinds of str, list and dict."""

import json

import pytest

from tests.support.ansible import playbook, run

A, B = "i-0aaaa1111bbbb2222", "i-0cccc3333dddd4444"

PLAY = """
- hosts: localhost
  gather_facts: false
  vars:
    a: i-0aaaa1111bbbb2222
    b: i-0cccc3333dddd4444
    listed: "{{ lookup('file', 'nodes.json') | from_json }}"
    machine: {instance_id: "{{ a }}", names: [w1], addresses: [10.0.0.1]}
    scheduled:
      source: aws.health
      detail: {service: EC2, affectedEntities: [{entityValue: "{{ a }}"}, {entityValue: "{{ b }}"}]}
    launching: {EC2InstanceId: "{{ a }}", LifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING"}
  tasks:
    - ansible.builtin.assert:
        that:
          - a | nodename.kube.match_node(listed) == dict(name='w1.blue', matched_by='provider_id', hostname_label='w1')
          - (machine | nodename.kube.match_node(listed['items'])).name == 'w1.blue'
          - ('W1.Green.' | nodename.kube.match_node(listed['items'] | select)).name == 'w1.green'
          - scheduled | nodename.kube.event_instance_ids == [a, b]
          - launching | nodename.kube.event_instance_ids == [a]
          - launching | nodename.kube.event_instance_ids(leaving=true) == []
          - lookup('file', 'message.json') | nodename.kube.event_instance_ids == [b]
    - ansible.builtin.debug:
        msg: "{{ 'w1.red' | nodename.kube.match_node(listed) }}"
      ignore_errors: true
    - ansible.builtin.debug:
        msg: "{{ a | nodename.kube.match_node('text') }}"
      ignore_errors: true
    - ansible.builtin.debug:
        msg: "{{ a | nodename.kube.match_node(['w1']) }}"
      ignore_errors: true
    - ansible.builtin.debug:
        msg: "{{ lookup('file', 'odd.json') | nodename.kube.event_instance_ids }}"
      ignore_errors: true
"""


def test_filters(api, tmp_path):
    text = "{{ 6 * 7 }} $(id)"
    api.create_node("w1.blue", f"aws:///eu-west-1a/{A}", ["10.0.0.1"], {"kubernetes.io/hostname": "w1"})
    api.create_node("w1.green", "aws:///{{ undefined_variable }}", [("Hostname", text)])
    event = {"EC2InstanceId": B, "NotificationMetadata": "{{ undefined_variable }}"}
    message = {"Messages": [{"Body": json.dumps({"Message": json.dumps(event)})}]}
    (tmp_path / "message.json").write_text(json.dumps(message, indent=1).replace("\n", "\r\n"), encoding="utf-8-sig")
    (tmp_path / "odd.json").write_text(json.dumps({"EC2InstanceId": text}))
    (tmp_path / "nodes.json").write_text(api.kubectl("get", "nodes", "--output=json"))
    (tmp_path / "play.yml").write_text(PLAY)
    playbook(tmp_path / "play.yml").ok().says(
        "2 Nodes match 'w1.red' by short_name: 'w1.blue', 'w1.green'",
        "'text' is not a list of Nodes",
        "None of the Nodes has a metadata.name",
        f"The event has '{text}' where an instance id belongs",
        "ignored=4",
    )


@pytest.mark.parametrize(
    ("kind", "names"), [("filter", ["match_node", "event_instance_ids"]), ("module", ["node_info"])]
)
def test_documentation_loads(kind, names):
    shown = run("ansible-doc", "--type", kind, *(f"nodename.kube.{name}" for name in names))
    shown.ok().says(*(f"nodename.kube.{name}" for name in names))
    assert "WARNING" not in shown.output
