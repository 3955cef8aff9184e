from tests.cluster.lab import eventually
from tests.cluster.site import is_ready
from tests.platforms.amazon_linux import assert_held_at
from tests.support.kubernetes import OLD

WORKER = "ip-10-77-0-12.corp.example.com"


def test_dnf_has_installed_the_packages_and_holds_them(site):
    assert_held_at(site, "w1", OLD)
    assert f"--hostname-override={WORKER}" in site.output("w1", "cat /etc/sysconfig/kubelet")
    assert site.play("install", kube_version=OLD).ok().changed == 0


def test_a_node_keeps_its_name_through_a_reboot_with_another_hostname(site):
    before = site.nodes()
    site.lab.reboot("w1", "moved.example.org")
    assert site.output("w1", "hostname") == "ip-10-77-0-12.moved.example.org"

    def is_back():
        node = site.nodes()[WORKER]
        return is_ready(node) and node["status"]["nodeInfo"]["bootID"] != before[WORKER]["status"]["nodeInfo"]["bootID"]

    eventually(is_back, 120)
    assert [node["metadata"]["uid"] for node in site.nodes().values()] == [
        node["metadata"]["uid"] for node in before.values()
    ]
    assert site.audit()[1] == {"w1": {"strategy_differs"}}
