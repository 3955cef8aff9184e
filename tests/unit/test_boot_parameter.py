"""The published parameter, and the pure parts of a join at boot."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import join_checks
from ansible_collections.nodename.kube.plugins.plugin_utils._boot import join, parameter
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.publish import serves

SECRET = "0123456789abcdef"
VALUE = {
    "schema": 1,
    "endpoint": "api.example.com:6443",
    "ca_cert_hash": f"sha256:{'a' * 64}",
    "token": f"abcdef.{SECRET}",
    "expires": "2030-01-01T00:00:00Z",
    "kube_version": "v1.34.3",
}


def parse(**changes):
    return parameter.parse(json.dumps({**VALUE, **changes}), "/join")


def test_it_is_written_as_it_is_read():
    assert json.loads(parse().dumps()) == VALUE


@pytest.mark.parametrize(
    "changes",
    [
        {"expires": 1893456000},
        {"expires": "2030-01-01T01:00:00.123456789+01:00"},
        {"kube_version": "1.34.3", "endpoint": "https://API.example.com", "later": "key"},
        {"ca_cert_hash": ["A" * 64]},
    ],
)
def test_other_spellings(changes):
    assert parse(**changes) == parse()


@pytest.mark.parametrize("key", VALUE)
def test_a_wrong_field_is_named_and_never_quoted(key):
    with pytest.raises(NodenameError, match=key) as caught:
        parse(**{key: f"x {SECRET}"})
    assert SECRET not in str(caught.value)


def test_a_newer_schema_is_refused():
    with pytest.raises(parameter.NewerSchema, match="has schema 2"):
        parse(schema=2)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(list(VALUE)), st.none() | st.floats() | st.integers() | st.text() | st.lists(st.none()))
def test_any_value_gives_an_invitation_or_a_message(key, value):
    with contextlib.suppress(NodenameError):
        assert parse(**{key: value}).dumps()


def test_the_users_labels_stay_and_win():
    own = {"joinconfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"node-labels": ["a=1", "zone=own"]}}}}
    merged = join.with_labels(Settings({"nodename_kubeadm_overrides": own}), {"zone": "z", "region": "r"})
    args = merged.overrides["JoinConfiguration"]["nodeRegistration"]["kubeletExtraArgs"]
    assert args == [{"name": "node-labels", "value": "a=1,zone=own,region=r"}]


@pytest.mark.parametrize(
    ("left", "running", "codes"),
    [
        (1000, "v1.34.3+build", []),
        (999, "v1.34.3", ["join_token_expiring"]),
        (-1, "", ["join_token_expiring"]),
        (4000, "v1.35.0", ["join_version_outdated"]),
    ],
)
def test_the_audit_warns(left, running, codes):
    found = join_checks.published("/join", parse(), running, 4000, parse().expires - left)
    assert [(each.code, each.severity) for each in found] == [(code, "warning") for code in codes]


@pytest.mark.parametrize(
    ("age", "changes", "kept"),
    [
        (0, {}, True),
        (49, {}, True),
        (50, {}, False),
        (-1, {}, False),
        (0, {"kube_version": "v1.35.0"}, False),
        (0, {"endpoint": "other:6443"}, False),
    ],
)
def test_a_token_is_kept_for_half_its_life(age, changes, kept):
    wanted = parse()._replace(token="new", expires=parse().expires + age, **changes)
    assert serves(parse(), wanted, 100) is kept
