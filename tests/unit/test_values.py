import contextlib
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._model import values as parse
from ansible_collections.nodename.kube.plugins.plugin_utils._model.setting_types import Setting

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
PIECES = [
    "1.34.3",
    "v",
    "https://",
    "a.example",
    ":",
    "6443",
    "/",
    "..",
    "=",
    "NoExecute",
    "5m",
    "2024-13-01",
    "{",
    "[",
]
typed = st.lists(st.sampled_from([*PIECES, *" \n\"'$;,é\u0663"]), max_size=4).map("".join)
anything = st.recursive(
    typed | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(typed, inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize(
    ("parser", "value", "expected"),
    [
        (parse.text, ' "a b"\r\n', "a b"),
        (parse.text, 123, "123"),
        (parse.texts, ["--patches='/a b'"], ["--patches='/a b'"]),
        (parse.arguments, "--a=1,2  --b '/c d',--e, -v 5,", ["--a=1,2", "--b=/c d", "--e", "-v=5"]),
        (parse.arguments, ["--a", "/b -c", "--d=$(e) --f"], ["--a", "/b -c", "--d=$(e) --f"]),
        (parse.batch_sizes, " 1, 20 % ", ["1", "20%"]),
        (parse.batch_sizes, [1, "50%"], ["1", "50%"]),
        (parse.batch_sizes, 0.2, None),
        (parse.batch_sizes, "half", None),
        (parse.words, "['a', 'b'] c;d", ["a", "b", "c", "d"]),
        (parse.boolean, "No", False),
        (parse.seconds, "1h 5M30", None),
        (parse.seconds, "1h 5M", 3900),
        (parse.version, "'V1.34.3'", "v1.34.3"),
        (parse.version, 1.3, None),
        (parse.endpoint, "https://API.example./", "api.example:6443"),
        (parse.endpoint, "[fd00::1]:443", "[fd00::1]:443"),
        (parse.endpoint, "fd00::1", None),
        (parse.endpoint, "a:65536", None),
        (parse.hashes, "AB" * 32, [f"sha256:{'ab' * 32}"]),
        (parse.taint, "a/b", "a/b=:NoSchedule"),
        (parse.root, "//srv/../image/", "/image"),
        (parse.root, "/srv/..", None),
        (parse.root, "image", None),
        (parse.texts, ["a", None], None),
        (parse.mapping, "{a: {b: 1}}", {"a": {"b": 1}}),
        (parse.mapping, "a: 2024-13-01", None),
        (parse.text, "a" * 4097, None),
    ],
    ids=lambda value: str(getattr(value, "__name__", value))[:20],
)
def test_parsers(parser, value, expected):
    if expected is None:
        with pytest.raises(NodenameError):
            parser(value)
    else:
        assert parser(value) == expected


@seeded
@given(anything)
def test_every_setting_gives_plain_data_or_our_error(value):
    for setting in Setting.ALL.values():
        with contextlib.suppress(NodenameError):
            assert json.dumps(setting.parser(value))


@seeded
@given(typed)
def test_what_goes_into_commands_is_one_plain_word_and_parses_to_itself(value):
    for parser in (parse.version, parse.endpoint, parse.taint, parse.program_folder):
        try:
            word = parser(value)
        except NodenameError:
            continue
        assert re.fullmatch(r"[\w./:=\[\]+-]+", word, re.ASCII)
        assert parser(word) == word
