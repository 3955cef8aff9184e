"""Light test hosts for install, upgrade and rename: a real API server, and stand-ins that record their calls.

A host is a folder that Ansible's modules enter as their root. Its kubeadm, kubelet, kubectl, systemctl and journalctl
pass each call to the test's process, which records it and acts on the folder and the API. Nothing here imports the
collection or knows a task's name. Start at `Cluster`, which the fixture `cluster` gives.
"""

from tests.support.hosts.cluster import Cluster, open_cluster
from tests.support.hosts.steps import Step, fail_each_step, lines

__all__ = ["Cluster", "Step", "fail_each_step", "lines", "open_cluster"]
