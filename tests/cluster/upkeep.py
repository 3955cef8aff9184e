"""What the tests of renew, reconfigure and approve ask of a real cluster."""

import contextlib
import json

from ansible_collections.nodename.kube.plugins.plugin_utils._components.kubeadm_config import merge
from tests.cluster.lab import OVERRIDES, eventually
from tests.support.moto_server import MotoServer
from tests.support.sandbox import CERTIFICATE


def give(site, base=OVERRIDES, apiserver=(), **kinds):
    """Set the overrides to the lab's own with these on top. `apiserver` has flags of the API server."""
    flags = {"ClusterConfiguration": {"apiServer": {"extraArgs": dict(apiserver)}}} if apiserver else {}
    site.vars["nodename_kubeadm_overrides"] = merge(merge(base, kinds), flags)


def node_of(site, host):
    instance_id = site.lab.instance(host).instance_id
    return next(node for node in site.nodes().values() if node["spec"]["providerID"].endswith(instance_id))


def served(site, host, port=6443, options="-enddate"):
    """What openssl says of the certificate that a port really shows."""
    return site.output(
        host, f"openssl s_client -connect 127.0.0.1:{port} </dev/null 2>/dev/null | openssl x509 -noout {options}; true"
    )


def lasts(site, host, port=6443, seconds=86400):
    return "will not expire" in served(site, host, port, f"-checkend {seconds}")


def wait_until_expired(site, host, path=CERTIFICATE):
    def expired():
        assert site.output(host, f"openssl x509 -checkend 0 -in {path}; true") == "Certificate will expire"

    eventually(expired, 600, interval=2)


def command_line(site, host, program):
    return site.output(host, f"cat /proc/$(pgrep -x {program[:15]})/cmdline | tr '\\0' ' '").split()


def shared_settings(site, name="kubeadm-config"):
    return json.dumps(site.get("configmap", name, "--namespace=kube-system")["data"])


@contextlib.contextmanager
def api_keeps_answering(site, host="w1"):
    """Ask through the load balancer twice a second. A request that it sends to a server just as that stops may be
    lost, so each is tried twice, a second apart.
    """
    ask = f"curl -fskm5 -o /dev/null https://{site.lab.api_endpoint}/version"
    loop = f"while :; do {ask} || {{ sleep 1; {ask}; }}; echo $? $(date +%T); sleep 0.5; done >/tmp/api-answers"
    site.lab.run(host, "cat >/tmp/asking-api; systemd-run --unit=asking-api --collect sh /tmp/asking-api", stdin=loop)
    try:
        yield
    finally:
        answers = site.output(host, "cat /tmp/api-answers; systemctl stop asking-api").splitlines()
    assert answers
    assert [answer for answer in answers if not answer.startswith("0 ")] == []


@contextlib.contextmanager
def account(site):
    """An AWS account in which the site's hosts run, at their addresses."""
    with MotoServer() as moto:
        vpc = moto.client().create_vpc(CidrBlock="10.77.0.0/16")["Vpc"]["VpcId"]
        subnet = moto.client().create_subnet(VpcId=vpc, CidrBlock="10.77.0.0/24")["Subnet"]["SubnetId"]
        for host in site.hosts:
            moto.launch_as(
                site.lab.instance(host).instance_id, SubnetId=subnet, PrivateIpAddress=site.lab.address(host)
            )
        yield moto
