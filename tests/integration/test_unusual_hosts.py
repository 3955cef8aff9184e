"""Hosts without an IPv4 address, or without a hostname of their own, through the playbooks."""


def test_an_ipv6_only_instance_gets_ec2s_name(sandbox):
    instance = sandbox.add("six").instance
    instance.private_ipv4, instance.local_hostname = "2001:db8:4::21", f"{instance.instance_id}.corp.example.com"
    run, report = sandbox.report("names")
    run.ok()
    assert report["hosts"]["six"]["node_name"] == f"{instance.instance_id}.eu-west-1.compute.internal"


def test_a_pin_to_a_loopback_name_stops_the_run(sandbox):
    sandbox.add("a", kube_node_name="localhost.localdomain")
    sandbox.add("b", kube_override_hostname="localhost6")
    sandbox.play("configure").fails("'localhost.localdomain' is not allowed", "'localhost6' is not allowed")
    assert sandbox.files() == {"a": {}, "b": {}}
