import json
import sys

from tests.support.ansible import playbook
from tests.support.moto_server import MotoServer

PLAY = """
- hosts: all
  gather_facts: false
  tasks:
    - nodename.kube.ec2_hostname_info:
        instance_ids: ["{{ live }}", "{{ gone }}", i-0cccc3333dddd4444]
        region: eu-west-1
        endpoint_url: "{{ endpoint }}"
      register: by_id
    - nodename.kube.ec2_hostname_info:
        filters: {"tag:Cluster": blue}
        profile: west
        endpoint_url: "{{ endpoint }}"
        dhcp: true
      register: by_tag
    - nodename.kube.ec2_hostname_info: {instance_ids: [], region: eu-west-1, endpoint_url: "{{ endpoint }}"}
      register: nothing
    - nodename.kube.ec2_hostname_info: {instance_ids: "{{ live }}", region: eu-west-1, endpoint_url: "{{ endpoint }}"}
      environment: {AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: ""}
      register: anonymous
      ignore_errors: true
    - assert:
        that:
          - by_id.missing == ["i-0cccc3333dddd4444"]
          - by_id.instances[live].private_dns_name == "ip-10-0-0-5.eu-west-1.compute.internal"
          - by_id.instances[gone].state == "terminated"
          - by_tag.instances | list == [live]
          - by_tag.instances[live].names == ["ip-10-0-0-5.corp.example.com", "ip-10-0-0-5.lab.example.net"]
          - by_tag.instances[live].hostname_differs
          - by_tag.vpcs[by_tag.instances[live].vpc_id].domains == ["corp.example.com", "lab.example.net"]
          - nothing.instances == {}
          - anonymous.msg is search("No AWS credentials were found for ec2:DescribeInstances")
"""


def test_against_moto(tmp_path):
    (tmp_path / "play.yml").write_text(PLAY)
    (tmp_path / "config").write_text(
        "[profile west]\nregion = eu-west-1\naws_access_key_id = testing\naws_secret_access_key = testing\n"
    )
    with MotoServer() as moto:
        (live,) = moto.launch(
            SubnetId=moto.subnet("corp.example.com lab.example.net"),
            PrivateIpAddress="10.0.0.5",
            TagSpecifications=[{"ResourceType": "instance", "Tags": [{"Key": "Cluster", "Value": "blue"}]}],
        )
        (gone,) = moto.launch()
        moto.client().terminate_instances(InstanceIds=[gone["InstanceId"]])
        variables = {
            "ansible_python_interpreter": sys.executable,
            "endpoint": moto.endpoint,
            "live": live["InstanceId"],
            "gone": gone["InstanceId"],
        }
        arguments = ["-i", "host,", "-c", "local", "--check", "-e", json.dumps(variables)]
        run = playbook(tmp_path / "play.yml", *arguments, env={**moto.env, "AWS_CONFIG_FILE": tmp_path / "config"})
    assert run.ok().changed == 0
