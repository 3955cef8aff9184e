import json
import os
import sys

import pytest

from tests.support.ansible import playbook
from tests.support.metadata import DOCUMENT, Instance, MetadataServer

MODULE = "nodename.kube.ec2_hostname_facts"
ID = "i-0aaaa1111bbbb2222"


@pytest.fixture
def server():
    instances = {
        "plain": Instance("ip-10-0-0-5.corp.example.com lab.example.net", ID, "10.0.0.5"),
        "jinja": Instance("ip-10-0-0-6.{{6*7}}", ID, "10.0.0.6"),
        "flag": Instance("ip-10-0-0-7", ID, "10.0.0.7", zone="eu-west-1a --v=9"),
    }
    with MetadataServer(instances) as running:
        yield running


def play(tmp_path, text, variables, *args, env=None):
    (tmp_path / "play.yml").write_text(text)
    # Fact modules run side by side through async, which takes no Python whose path has a space.
    variables = json.dumps({"ansible_python_interpreter": os.path.realpath(sys.executable), **variables})
    return playbook(tmp_path / "play.yml", "-i", "host,", "-c", "local", "-e", variables, *args, env=env)


def test_as_a_task(server, tmp_path):
    text = """
- hosts: all
  gather_facts: false
  tasks:
    - nodename.kube.ec2_hostname_facts: {endpoint: "{{ base }}/plain", timeout: 30}
    - assert:
        that:
          - ansible_facts.ec2_hostnames.names == ["ip-10-0-0-5.corp.example.com", "ip-10-0-0-5.lab.example.net"]
          - ansible_facts.ec2_hostnames.private_dns_name == "ip-10-0-0-5.eu-west-1.compute.internal"
    - nodename.kube.ec2_hostname_facts: {endpoint: "{{ base }}/jinja", timeout: 30}
    - debug: {msg: "got {{ ansible_facts.ec2_hostnames.hostname }}"}
    - nodename.kube.ec2_hostname_facts: {endpoint: "{{ base }}/flag", timeout: 30}
      ignore_errors: true
"""
    run = play(tmp_path, text, {"base": server.endpoint()}, "--check", "-vvv").ok()
    run.says("got ip-10-0-0-6.{{6*7}}", "is not an availability zone")
    assert run.changed == 0
    assert (len(server.requests), server.connections) == (9, 3)
    assert not any(token in run.output for token in server.tokens)


@pytest.mark.parametrize("modules", [[MODULE], ["ansible.builtin.setup", MODULE]], ids=["alone", "beside_setup"])
def test_as_a_fact_plugin(server, tmp_path, modules):
    text = """
- hosts: all
  gather_facts: true
  gather_subset: ["!all", "!min"]
  fact_path: "{{ playbook_dir }}"
  tasks:
    - debug: {msg: "got {{ ansible_facts.ec2_hostnames.provider_id }}"}
"""
    server.fail(DOCUMENT, 503)
    variables = {"ansible_facts_modules": modules, "ansible_async_dir": str(tmp_path / "async")}
    env = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": server.endpoint("plain")}
    play(tmp_path, text, variables, env=env).ok().says(f"got aws:///eu-west-1a/{ID}")
