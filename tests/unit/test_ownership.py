"""Whose Node it is, from all the evidence. The host is 10.0.0.1 on the instance i-…01."""

import base64

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import checks
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._naming import precedence
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.ownership import State, ownership
from ansible_collections.nodename.kube.plugins.plugin_utils._operations import targets as drain_targets
from tests.support import layouts
from tests.support.apiserver import node_object
from tests.support.fleet import cluster
from tests.support.sandbox import CERTIFICATE, certificate
from tests.support.steps import configure, facts

OURS, THEIRS = "aws:///eu-west-1a/i-00000000000000001", "aws:///eu-west-1a/i-0ffffffffffffffff"
HERE, THERE = ["10.0.0.1"], ["10.0.0.9"]
UNITS = "/etc/systemd/system"


@pytest.fixture
def host(sandbox):
    return sandbox.add("a").write("/etc/machine-id", "image\n")


def flags(host, text):
    return host.write(layouts.DEB_ENV, f'KUBELET_EXTRA_ARGS="{text}"\n')


def name_of(host, live):
    seen = host.inspect()
    return precedence.decide(seen, ownership(seen, live)).name


@pytest.mark.parametrize(
    ("nodes", "state"),
    [
        ([node_object("w", OURS, THERE)], State.OWNS),
        ([node_object("w", None, HERE, machine_id="regenerated")], State.OWNS),
        ([node_object("w", "k3s://w", HERE)], State.OWNS),
        ([node_object("w")], State.OWNS),
        ([node_object("w", None, ["fd00::1"])], State.OWNS),
        ([node_object("w", OURS), node_object("stale", OURS)], State.OWNS),
        ([node_object("w", THEIRS, HERE, machine_id="image")], State.CONFLICT),
        ([node_object("w", None, THERE, machine_id="image")], State.CONFLICT),
        ([node_object("w", "k3s://w", THERE)], State.CONFLICT),
        ([node_object("w", None, THERE, ready=False)], State.CONFLICT),
        ([node_object("w", machine_id="other")], State.CONFLICT),
        ([node_object("real", OURS)], State.CONFLICT),
        ([node_object("real", None, HERE, machine_id="image")], State.CONFLICT),
        ([node_object("w", None, HERE), node_object("real", OURS)], State.CONFLICT),
        ([node_object("earlier", THEIRS, HERE)], State.NODE_MISSING),
        ([node_object("twin", None, THERE, machine_id="image")], State.NODE_MISSING),
    ],
)
def test_a_certificate_is_weighed_against_the_nodes(host, nodes, state):
    seen, live = host.join("w").inspect(), cluster(*nodes)
    assert ownership(seen, live).state is state
    if state is State.CONFLICT:
        with pytest.raises(NodenameError, match=r"it goes by the name 'w'.*No Node was touched"):
            drain_targets.match_targets(["a"], {"a": seen}, live)
        report = checks.audit({"a": seen}, live, {}, (), whole=True)
        assert [found.severity for found in report.rows["a"].findings] == ["error"]
        assert "kubectl delete" not in str(report.data())


def test_an_address_on_any_interface_counts(host):
    host.join("w").write(
        "/proc/net/fib_trie", "  |-- 127.0.0.1\n   /32 host LOCAL\n  |-- 10.0.0.9\n   /32 host LOCAL\n"
    )
    assert name_of(host, cluster(node_object("w", None, THERE))) == "w"


def test_a_copy_is_told_by_its_flags_where_the_cluster_cannot_be_asked(host):
    assert ownership(host.join("w").inspect(), Cluster()).state is State.NOT_ASKED
    with pytest.raises(NodenameError, match="has the providerID of i-0ffffffffffffffff"):
        name_of(flags(host, f"--provider-id={THEIRS}"), Cluster())
    assert name_of(host, cluster(node_object("w", OURS))) == "w"


def test_a_remade_certificate_does_not_move_the_kubelet(host):
    flags(host.join("typo"), "--hostname-override=w")
    with pytest.raises(NodenameError, match=r"its Node is 'w'.*Keep that Node"):
        name_of(host, cluster(node_object("w", None, HERE, ready=False)))


@pytest.mark.parametrize("live", [Cluster(), cluster(node_object("w", None, HERE, ready=False))])
def test_a_lost_certificate_keeps_the_name(host, live):
    host.join("w").write("/etc/hostname", "W\n").path(CERTIFICATE).unlink()
    assert name_of(host, live) == "w"
    assert name_of(flags(host, "--hostname-override=w").write("/etc/hostname", "dhcp\n"), live) == "w"


def test_a_kubelet_without_a_certificate_keeps_the_node_of_its_instance(host):
    layouts.lay(host, layouts.nodeadm("drifted"))
    assert name_of(host, cluster(node_object("mapped", OURS))) == "mapped"
    assert name_of(host, cluster()) == host.ec2_name
    with pytest.raises(NodenameError, match="runs as 'mapped' and would be moved"):
        name_of(host.run_kubelet("--hostname-override=mapped"), Cluster())


def test_a_kubelet_that_waits_for_its_kubeconfig_has_not_joined(host):
    assert not host.run_kubelet("--kubeconfig=/etc/kubernetes/kubelet.conf").inspect().joined
    assert name_of(host.run_kubelet("--hostname-override=w"), Cluster()) == "w"


@pytest.mark.parametrize("pin", [{}, {"kube_node_name": "a"}])
def test_a_new_host_does_not_get_the_node_of_its_name_drained(host, pin):
    host.vars.update(pin)
    with pytest.raises(NodenameError, match="That Node is Ready, so leave it alone"):
        drain_targets.match_targets(
            ["a"], {"a": host.inspect()}, cluster(node_object("a", None, THERE, machine_id="image"))
        )


def test_the_in_tree_provider_allows_one_name(host):
    flags(host, "--cloud-provider=aws").vars["kube_node_name"] = "w"
    with pytest.raises(NodenameError, match=f"--cloud-provider=aws, so it registers as '{host.ec2_name}'"):
        name_of(host, Cluster())


ARGS = "--kubeconfig=/srv/kubeconfig --hostname-override=w"
SNAP = "[Service]\nExecStart=/usr/bin/snap run it\n"


@pytest.mark.parametrize(
    ("files", "unit"),
    [
        ({f"{UNITS}/agent.service": f"[Service]\nExecStart=/opt/kubelet {ARGS}"}, "agent"),
        ({f"{UNITS}/agent.service": f"[Service]\nExecStart=/opt/hyperkube kubelet {ARGS}", **layouts.deb()}, "agent"),
        (
            {f"{UNITS}/k.service": "[Service]\nEnvironmentFile=/k\nExecStart=/bin/kubelet $A", "/k": f"A={ARGS}"},
            "k",
        ),
        ({f"{UNITS}/snap.kubelet.daemon.service": SNAP, "/var/snap/kubelet/current/args": ARGS}, "snap.kubelet.daemon"),
        (
            {f"{UNITS}/snap.microk8s.daemon-kubelite.service": SNAP, "/var/snap/microk8s/current/args/kubelet": ARGS},
            "snap.microk8s.daemon-kubelite",
        ),
    ],
)
def test_a_kubelet_under_another_unit_keeps_its_name_and_gets_no_files(host, files, unit):
    pem = base64.b64encode(certificate("system:node:w").encode()).decode()
    layouts.lay(host, files, {"/srv/kubeconfig": f"client-certificate-data: {pem}"})
    assert (name_of(host, Cluster()), facts(host)["layout"], facts(host)["registered_name"]) == ("w", "other", "w")
    with pytest.raises(NodenameError, match=f"the kubelet of {unit}.service"):
        configure(host)


def test_a_unit_that_only_speaks_of_the_kubelet_is_not_one(host):
    commands = ("/bin/systemctl restart kubelet", "/bin/mkdir /var/lib/kubelet", "/bin/check --unit kubelet --quiet")
    for number, command in enumerate(commands):
        host.write(f"{UNITS}/helper{number}.service", f"[Unit]\nBefore=kubelet.service\n[Service]\nExecStart={command}")
    assert facts(host)["layout"] == "kubeadm"


def test_a_kubelet_outside_systemd_gets_no_files(host):
    host.run_kubelet(*ARGS.split()).write("/srv/kubeconfig", "")
    assert name_of(host, Cluster()) == "w"
    with pytest.raises(NodenameError, match="a kubelet that systemd does not start"):
        configure(host)
