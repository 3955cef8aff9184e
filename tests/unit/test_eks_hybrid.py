"""An EKS Hybrid node has nodeadm's files, but the name that its credentials were made for."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.fleet import Fleet, decide_names
from tests.support import layouts
from tests.support.steps import configure, flags

SSM = "mi-0123abcd4567ef890"
KINDS = {
    SSM: layouts.nodeadm(SSM),
    "rack-1": layouts.nodeadm("rack-1", provider_id="eks-hybrid:///eu-west-1/blue/rack-1"),
    "rack-2": layouts.nodeadm("rack-2", flags="--node-labels=a=b,eks.amazonaws.com/compute-type=hybrid"),
}


def decided(host):
    fleet = Fleet({host.name: host.inspect()}, Cluster(), [])
    decide_names(fleet, {})
    fleet.stop_on_problems()
    return fleet.decisions[host.name]


@pytest.mark.parametrize("joined", [True, False])
@pytest.mark.parametrize("ec2", [True, False])
@pytest.mark.parametrize("name", KINDS)
def test_it_keeps_its_name_and_gets_no_provider_id_of_ec2(sandbox, name, ec2, joined):
    host = sandbox.add("h", nodename_ec2=ec2)
    layouts.lay(host, KINDS[name], {} if joined else {layouts.EKS_KUBECONFIG: None})
    assert (decided(host).name, decided(host).provider_id) == (name, "")
    configure(host)
    assert (flags(host, "hostname-override"), flags(host, "provider-id")) == ([name], [])
    host.vars["kube_node_name"] = "other"
    with pytest.raises(NodenameError, match="'other'"):
        decided(host)


def test_without_the_flag_no_name_is_guessed(sandbox):
    host = layouts.lay(sandbox.add("h"), layouts.nodeadm("", provider_id="eks-hybrid:///eu-west-1/blue/a"))
    with pytest.raises(NodenameError, match="nodeadm init"):
        decided(host)
