import contextlib
import json

from tests.cluster.lab import eventually
from tests.cluster.site import is_ready
from tests.support.moto_server import MotoServer

SNAPSHOTS = "/var/backups/nodename"
_CURL = (
    "cd /etc/kubernetes/pki/etcd; curl -sm5 --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key"
)


def etcd_health(site, host="cp1"):
    """Whether each member is healthy, by its name."""
    members = json.loads(site.output(host, f"{_CURL} -d {{}} https://127.0.0.1:2379/v3/cluster/member/list"))["members"]
    answers = {each["name"]: site.output(host, f"{_CURL} {each['clientURLs'][0]}/health; true") for each in members}
    return {name: '"health":"true"' in answer for name, answer in answers.items()}


def kill(site, host, node):
    """Cut the host's power, and wait until the cluster has noticed."""
    site.lab.kill(host)

    def is_down():
        assert not is_ready(site.nodes()[node])

    eventually(is_down, 180)


@contextlib.contextmanager
def account(site):
    """An AWS account in which the lab's hosts run."""
    with MotoServer() as moto:
        for host in site.lab.hosts:
            moto.launch_as(site.lab.instance(host).instance_id)
        yield moto
