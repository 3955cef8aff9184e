import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.match import NodeIndex, NoMatch
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import summarise
from tests.support.apiserver import node_object

A, B = "i-0aaaa1111bbbb2222", "i-0cccc3333dddd4444"
SHORT = "ip-10-20-3-7"
EC2 = f"{SHORT}.eu-west-1.compute.internal"
CORP = f"{SHORT}.corp.example.com"
FARGATE = f"fargate-{EC2}"


def aws(instance_id):
    return f"aws:///eu-west-1a/{instance_id}"


def node(name, *args, **options):
    return summarise(node_object(name, *args, **options))


def match(identifier, *nodes):
    return NodeIndex(node(each) if isinstance(each, str) else each for each in nodes).match(identifier)


def failure(identifier, *nodes):
    with pytest.raises(NodenameError) as caught:
        match(identifier, *nodes)
    return caught.value


# The first Node of each case is the one that is meant.
@pytest.mark.parametrize(
    ("identifier", "rung", "nodes"),
    [
        (A, "provider_id", [node(EC2, aws(A)), node(FARGATE, f"aws:///eu-west-1a/abc123/{FARGATE}")]),
        (A, "provider_id", [node("w1", aws(A)), A, node("odd", "aws:///eu-west-1a/vol-1"), summarise({})]),
        (A.upper(), "provider_id", [node("w1", A)]),
        (f"aws:////{A}", "provider_id", [node("w1", aws(A))]),
        (f"{A}.ec2.internal", "provider_id", [node("w1", aws(A))]),
        ({"instance_id": A, "names": [EC2]}, "provider_id", [node(A, aws(A)), node(B, aws(B))]),
        ({"instance_id": A, "names": ["w2"]}, "provider_id", [node("w1", aws(A)), "w2"]),
        ({"instance_id": A, "names": ["new"]}, "provider_id", [node("new", aws(A)), node("old", aws(A))]),
        (A, "provider_id", [node(B, aws(A))]),
        ("k3s://w1", "provider_id", [node("other", "k3s://w1"), "w1"]),
        ("azure:///Groups/VM1", "provider_id", [node("w1", "azure:///groups/Vm1")]),
        ("zone/vm1", "provider_id", [node("w1", "zone/vm1")]),
        (aws(A), "instance_id", [f"{A}.ec2.internal"]),
        (f"{A}.us-west-2.compute.internal", "instance_id", [A, A[:-1] + "3"]),
        ("PROD-Worker1", "name", ["prod-worker1"]),
        (" w1.example.com.\n", "name", ["w1.example.com", "w1"]),
        ("w1", "name", ["w1", "w1.example.com", node("w2", "w1", [("Hostname", "w1")])]),
        (1234, "name", ["1234"]),
        (f"{EC2} corp.example.com", "name", [CORP, f"{SHORT}.other"]),
        (f"{EC2}\\032corp.example.com", "name", [CORP, f"{SHORT}.other"]),
        ("10.20.3.7", "name", ["10.20.3.7", "10.20.3.8"]),
        ({"names": ["a", "b"], "addresses": ["10.0.0.2"]}, "name", [node("b", None, ["10.0.0.2"]), "a"]),
        ({"names": "a", "addresses": ["10.0.0.2"]}, "name", ["a", node("b", None, ["10.0.0.2"])]),
        ({"exact_name": "W1", "instance_id": A}, "name", [node("w1", aws(A)), node("w2", aws(A))]),
        ({"instance_id": None, "names": [None, "", "w1"], "addresses": None, "exact_name": ""}, "name", ["w1"]),
        ("10.20.3.7", "address", [node("n2", None, ["10.20.3.7"]), node("n1", None, ["10.20.3.71"])]),
        ("FD00:0:0::0005", "address", [node("w1", None, ["fd00::5"])]),
        ("[fd00::5]", "address", [node("w1", None, ["fd00:0:0:0:0:0:0:5"])]),
        ("::ffff:10.0.0.5", "address", [node("w1", None, ["10.0.0.5"])]),
        ({"names": ["10.0.0.5"]}, "address", [node("w1", None, ["10.0.0.5"])]),
        (EC2, "alias", [node(A, None, [("InternalDNS", EC2)]), SHORT]),
        ("w1", "alias", [node("n", labels={"kubernetes.io/hostname": "W1"}), "w1.example.com"]),
        (SHORT, "prefix", [EC2, "ip-10-20-3-71.eu-west-1.compute.internal"]),
        (f"{SHORT}.ap-southeast-2.compute.internal", "prefix", [node(SHORT, f"k3s://{SHORT}"), "ip-10-20-3-71"]),
        ("w1.blue", "prefix", ["w1.blue.example.com", "w1.bluer.example.com"]),
        (1234, "prefix", ["1234.example.com"]),
        (CORP, "short_name", [EC2, "ip-10-20-3-71.corp.example.com"]),
    ],
)
def test_matches(identifier, rung, nodes):
    name = nodes[0] if isinstance(nodes[0], str) else nodes[0]["name"]
    for ordered in (nodes, nodes[::-1]):
        found = match(identifier, *ordered)
        assert (found["name"], found["matched_by"]) == (name, rung)


def test_the_hostname_label_is_reported():
    found = match(A, node(CORP, aws(A), labels={"kubernetes.io/hostname": SHORT}))
    assert found == {"name": CORP, "matched_by": "provider_id", "hostname_label": SHORT}


@pytest.mark.parametrize(
    ("identifier", "nodes"),
    [
        (B, [node(EC2, aws(A))]),
        ("w1", []),
        ("w1", ["w10", "xw1", "a.w1"]),
        ("10.0.0.5", ["10", "10.0.0.6", "10.0.0.5.example.com", "10.example.com"]),
        ("10", ["10.0.0.5"]),
        ("10.0.0", ["10.0.0.5", "10"]),
        ("10.0.0.500", ["10.0.0.5", "10"]),
        ("10.0.0.5.example.com", ["10.0.0.6.example.com"]),
        ("192.0.2.1", [node("w1", None, [("ExternalIP", "192.0.2.1")])]),
        ("k3s://w1", ["w1"]),
        ({"exact_name": "w1"}, ["w1.example.com", node("n", None, [("Hostname", "w1")])]),
        ({"exact_name": "w1", "instance_id": A, "names": ["w2"]}, [node("w2", aws(A))]),
    ],
)
def test_no_match(identifier, nodes):
    assert isinstance(failure(identifier, *nodes), NoMatch)


@pytest.mark.parametrize(
    ("identifier", "nodes", "named"),
    [
        ("w1", ["w1.blue.example.com", "w1.green.example.com"], ["w1.blue.example.com", "w1.green.example.com"]),
        (A, [node("new", aws(A)), node("old", aws(A))], ["'new'", "'old'", "provider_id"]),
        ({"names": ["a", "b"], "addresses": ["10.0.0.3"]}, ["a", "b", node("c", None, ["10.0.0.3"])], ["'a', 'b'"]),
        (f"{EC2} corp.example.com", [EC2, CORP], [EC2, CORP]),
        ({"instance_id": B, "names": [EC2]}, [node(EC2, aws(A))], [EC2, A, B]),
        ({"instance_id": B, "exact_name": EC2}, [node(EC2, aws(A))], [EC2, A, B]),
        ({"instance_id": B, "addresses": ["10.0.0.5"]}, [node(A, None, ["10.0.0.5"])], [A, B]),
        (B, [node(B, aws(A))], [A, B]),
        ({"instance_id": A, "names": [EC2]}, [node(FARGATE, aws(FARGATE), [("InternalDNS", EC2)])], ["Fargate"]),
        ("w1.example.com,w2.example.com", ["w1.example.com", "w2.example.com"], ["several machines"]),
        (f"{A} {B}", [A], ["several machines"]),
        ("10.0.0.5 10.0.0.6", ["10.0.0.5"], ["several machines"]),
        ({"names": [A, B]}, [A], ["several instances"]),
        ("w1", [node("w1", aws(A)), node("w1", aws(B))], ["Two different Nodes"]),
        ("aws:///eu-west-1a/vol-1", ["w1"], ["vol-1"]),
        ({"instance_id": "i-1"}, ["w1"], ["'i-1'"]),
        ({"name": "w1"}, ["w1"], ["unknown keys: 'name'"]),
        ({"addresses": ["10.0.0"]}, ["w1"], ["'10.0.0'"]),
        ("w" * 1025, ["w1"], ["1024"]),
        *[(empty, ["w1"], ["empty"]) for empty in ("", " ", ".", None, {}, {"names": []})],
        *[(odd, ["true", "1.5"], ["cannot identify"]) for odd in (True, 1.5, ["w1"])],
    ],
)
def test_refusals_are_not_mistaken_for_a_missing_node(identifier, nodes, named):
    error = failure(identifier, *nodes)
    assert not isinstance(error, NoMatch)
    assert all(part in str(error) for part in named), error


@pytest.mark.parametrize("identifier", ["w1", B])
def test_messages_stay_short_in_a_large_cluster(identifier):
    message = str(failure(identifier, *(f"w1.site{number}" for number in range(500))))
    assert identifier in message
    assert "and 492 more" in message
    assert len(message) < 500


NAMES = st.sampled_from(["w1", "w1.a", "w1.a.b", "w1.c", "w2", "w2.a", A, f"{B}.a", "10.0.0.1"])
ADDRESSES = st.lists(st.sampled_from(["10.0.0.1", "10.0.0.2", "fd00::1"]), max_size=2)
NODES = st.builds(
    lambda name, provider_id, addresses, alias: node(name, provider_id, [*addresses, ("Hostname", alias)]),
    NAMES,
    st.sampled_from([None, aws(A), aws(B), "k3s://w1"]),
    ADDRESSES,
    NAMES,
)
FLEETS = st.lists(NODES, max_size=5, unique_by=lambda each: each["name"])


def outcome(identifier, nodes):
    try:
        return match(identifier, *nodes)
    except NodenameError as error:
        return str(error)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(FLEETS, st.sampled_from([None, A, B]), st.lists(NAMES, max_size=2), ADDRESSES, st.data())
def test_order_never_matters_and_another_instance_never_matches(nodes, instance_id, names, addresses, data):
    identifier = {"instance_id": instance_id, "names": names, "addresses": addresses}
    found = outcome(identifier, nodes)
    assert found == outcome(identifier, data.draw(st.permutations(nodes)))
    if instance_id and isinstance(found, dict):
        assert NodeIndex(nodes).by_name[found["name"]]["instance_id"] in (None, instance_id)
