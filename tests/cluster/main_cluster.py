"""The cluster that most tests share: mixed naming, both sources of programs, and one Service."""

import contextlib
import json

from tests.cluster.site import budget, web

DNS = ["169.254.20.10", "10.96.0.10"]
HOSTS = {
    "cp1": {"nodename_kube_source": "package"},
    "cp2": {
        "nodename_kube_source": "binary",
        "nodename_strategy": "local_hostname",
        "nodename_domain": "lab.example.net",
    },
    "w1": {"nodename_kube_source": "package", "nodename_strategy": "instance_id"},
    "w2": {"nodename_kube_source": "binary", "kube_node_name": "Pinned-Worker"},
}
NAMES = {
    "cp1": "ip-10-77-0-11.eu-west-1.compute.internal",
    "cp2": "ip-10-77-0-12.lab.example.net",
    "w1": "i-0aaaa1111bbbb0013",
    "w2": "pinned-worker",
}
NODE_PORT = 30080
SERVICE_URL = "http://10.96.0.80/health"
WORKLOAD = (
    web("web", 2),
    budget("web", 1),
    {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "web"},
        "spec": {
            "type": "NodePort",
            "clusterIP": "10.96.0.80",
            "externalTrafficPolicy": "Local",
            "selector": {"app": "web"},
            "ports": [{"port": 80, "targetPort": 8080, "nodePort": NODE_PORT}],
        },
    },
)


def provider_id(site, host):
    return f"aws:///eu-west-1a/{site.lab.instance(host).instance_id}"


def web_pods(site):
    pods = site.get("pods", "--selector=app=web")["items"]
    return {
        pod["metadata"]["name"]: pod["spec"].get("nodeName")
        for pod in pods
        if "deletionTimestamp" not in pod["metadata"]
    }


def nameservers(site, pod):
    lines = site.lab.kubectl("exec", pod, "--", "cat", "/etc/resolv.conf").splitlines()
    return [line.split()[1] for line in lines if line.startswith("nameserver")]


def etcd_members(site, host="cp1"):
    files = "--cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key"
    answer = site.output(
        host, f"cd /etc/kubernetes/pki/etcd; curl -fs {files} -d {{}} https://127.0.0.1:2379/v3/cluster/member/list"
    )
    return {member["name"] for member in json.loads(answer)["members"]}


@contextlib.contextmanager
def service_keeps_answering(site):
    """Ask the Service from a control plane twice a second, and expect an answer to the first packet of each request.

    TCP sends a lost SYN again after a second, so a connection that takes that long has met an outage.
    """
    ask = f"curl -fsm10 -o /dev/null -w '%{{exitcode}} %{{time_connect}} %{{time_total}} ' {SERVICE_URL}"
    loop = f"while :; do at=$(date +%T); {ask}; echo $at; sleep 0.5; done >/tmp/answers"
    site.lab.run("cp1", "cat >/tmp/asking; systemd-run --unit=asking --collect sh /tmp/asking", stdin=loop)
    try:
        yield
    finally:
        # Read first, since stopping the loop cuts a request short.
        answers = [line.split() for line in site.output("cp1", "cat /tmp/answers; systemctl stop asking").splitlines()]
    assert answers
    assert [answer for answer in answers if answer[0] != "0" or float(answer[1]) >= 1] == []
