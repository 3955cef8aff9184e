"""The real CoreDNS, in place of the lab's stand-in."""

import json
import shutil

from tests.cluster.lab import eventually
from tests.cluster.lab.images import LOADER
from tests.cluster.main_cluster import WORKLOAD, nameservers, web_pods
from tests.support.kubernetes import conda_install

SYSTEM = "--namespace=kube-system"
# kubeadm's own has options that CoreDNS 1.8 does not know, and the lab has no upstream server.
COREFILE = ".:53 {\n  health\n  ready\n  kubernetes cluster.local\n}\n"


def start_coredns(site, folder):
    conda_install(folder, "coredns=1.8.4")
    for host in site.lab.hosts:
        shutil.copy(folder / "bin/coredns", site.lab.root(host) / "opt/coredns")
    site.lab.kubectl("patch", "configmap", "coredns", SYSTEM, f"--patch={json.dumps({'data': {'Corefile': COREFILE}})}")
    paths = {"program": "/opt/coredns", "lib": "/lib", "loader": str(LOADER)}
    mounts = [{"name": name, "mountPath": path} for name, path in paths.items()]
    container = {"name": "coredns", "command": ["/opt/coredns"], "volumeMounts": mounts}
    volumes = [{"name": name, "hostPath": {"path": path}} for name, path in paths.items()]
    patch = {"spec": {"template": {"spec": {"containers": [container], "volumes": volumes}}}}
    site.lab.kubectl("patch", "deployment", "coredns", SYSTEM, f"--patch={json.dumps(patch)}")
    site.rolled_out("deployment/coredns", SYSTEM)


def test_a_pod_resolves_a_service_through_the_second_of_two_servers(site, tmp_path):
    start_coredns(site, tmp_path / "coredns")
    site.apply(*WORKLOAD)
    site.rolled_out("deployment/web")
    pod = next(iter(web_pods(site)))
    assert nameservers(site, pod) == ["10.77.0.1", "10.96.0.10"]
    assert eventually(lambda: site.lab.kubectl("exec", pod, "--", "wget", "-qO-", "http://web/health"), 60) == "ok\n"
