import json

from tests.support.ansible import playbook, run

FILTERS = [f"nodename.kube.{name}" for name in ("cluster_dns", "node_name", "parse_provider_id", "split_hostname")]
PLAY = """
- hosts: localhost
  gather_facts: false
  vars:
    raw: IP-10-0-0-5.a.example. b.example
    servers: ["169.254.20.10,10.96.0.10", "{{ 'FD00::A' }}"]
  tasks:
    - assert:
        that:
          - (raw | nodename.kube.split_hostname).names == ["ip-10-0-0-5.a.example", "ip-10-0-0-5.b.example"]
          - raw | nodename.kube.node_name == "ip-10-0-0-5.a.example"
          - 1234 | nodename.kube.node_name == "1234"
          - servers | nodename.kube.cluster_dns == ["169.254.20.10", "10.96.0.10", "fd00::a"]
          - none | nodename.kube.cluster_dns(service_cidr="10.96.0.0/12") == ["10.96.0.10"]
          - ("aws:///eu-west-1a/i-0aaaa1111bbbb2222" | nodename.kube.parse_provider_id).zone == "eu-west-1a"
    - ignore_errors: true
      block:
        - debug: {msg: "{{ 'my_host' | nodename.kube.node_name }}"}
        - debug: {msg: "{{ no_name | nodename.kube.node_name }}"}
        - debug: {msg: "{{ no_id | nodename.kube.parse_provider_id }}"}
        - debug: {msg: "{{ [no_server] | nodename.kube.cluster_dns }}"}
        - debug: {msg: "{{ '' | nodename.kube.cluster_dns(service_cidr=no_range) }}"}
"""


def test_in_templates(tmp_path):
    (tmp_path / "play.yml").write_text(PLAY)
    undefined = [f"'{name}' is undefined" for name in ("no_name", "no_id", "no_server", "no_range")]
    playbook(tmp_path / "play.yml").ok().says("'my_host' is not an RFC 1123 subdomain", *undefined, "ignored=5")


def test_documentation():
    output = run("ansible-doc", "--type", "filter", "--json", *FILTERS).ok().output
    documented, _ = json.JSONDecoder().raw_decode(output[output.index("{") :])
    assert sorted(documented) == FILTERS
