import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.provider_id import (
    is_instance_id,
    parse_provider_id,
    provider_id,
)

ID = "i-0aaaa1111bbbb2222"

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
ids = st.integers(0, 16**8 - 1).map("i-{:08x}".format) | st.integers(0, 16**17 - 1).map("i-{:017x}".format)


@pytest.mark.parametrize(
    ("value", "kind", "instance_id", "zone"),
    [
        (f"aws:///eu-west-1a/{ID}", "ec2", ID, "eu-west-1a"),
        (f"aws:////{ID}", "ec2", ID, None),
        (f"aws:///{ID}\n", "ec2", ID, None),
        (ID, "ec2", ID, None),
        (
            "aws:///eu-west-1a/abc123-def456/fargate-ip-10-20-3-7.eu-west-1.compute.internal",
            "fargate",
            None,
            "eu-west-1a",
        ),
        ("rke2://worker-a", "other", None, None),
        (f"k3s://{ID}", "other", None, None),
        ("", "missing", None, None),
        (None, "missing", None, None),
    ],
)
def test_parse(value, kind, instance_id, zone):
    assert parse_provider_id(value) == {"kind": kind, "instance_id": instance_id, "zone": zone}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("aws:///eu-west-1a/vol-0aaaa1111bbbb2222", "vol-0aaaa1111bbbb2222"),
        ("aws:///", "malformed"),
        (f"aws:/{ID}", "malformed"),
        (f"aws:///a b/{ID}", "malformed"),
        ({"providerID": ID}, "not text"),
        ("x" * 1025, "1024"),
    ],
)
def test_refusals(value, cause):
    with pytest.raises(NodenameError, match=cause):
        parse_provider_id(value)


@pytest.mark.parametrize("text", [f"{ID}\n", f"{ID}.ec2.internal", ID[:-1], "i-*", "i-0000000g", "", None])
def test_only_a_whole_id_is_an_instance_id(text):
    assert not is_instance_id(text)


@seeded
@given(ids, st.sampled_from(["eu-west-1a", "us-west-2-lax-1b", "us-east-1-wl1-bos-wlz-1"]))
def test_what_is_written_is_read_back(instance_id, zone):
    assert parse_provider_id(provider_id(zone, instance_id)) == {
        "kind": "ec2",
        "instance_id": instance_id,
        "zone": zone,
    }


@seeded
@given(st.lists(st.sampled_from(["aws:", "//", "/", ID, "fargate-"]) | st.text(max_size=4), max_size=6).map("".join))
def test_any_text_is_refused_or_has_an_id_only_on_ec2(text):
    with contextlib.suppress(NodenameError):
        parsed = parse_provider_id(text)
        assert is_instance_id(parsed["instance_id"]) == (parsed["kind"] == "ec2")
