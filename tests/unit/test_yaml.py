import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._edit.yaml_files import dig, documents, dump, put

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
TRICKY = ["", "0123", "1e3", "no", "null", "fd00::", "::1", "10.0.0.1", "--v=2", "a: b", "a #b", "{{ a }}", "a\nb\n"]
scalars = st.sampled_from(TRICKY) | st.text("a1-. \t:#'\"[,é", max_size=5)
values = scalars | st.lists(scalars, max_size=3)
keys = st.sampled_from(["key", "a", "b"])
mappings = st.dictionaries(keys, values | st.dictionaries(keys, values), min_size=1)


@st.composite
def saved(draw, data):
    text = draw(
        st.sampled_from(
            [
                json.dumps(data),
                json.dumps(data, indent="\t", ensure_ascii=False),
                "# mine é\n" + yaml.safe_dump(data),
                yaml.safe_dump(data, default_flow_style=None, allow_unicode=True, indent=4) + "# mine\n",
                yaml.safe_dump(data, default_style="'", explicit_start=True, explicit_end=True).rstrip("\n"),
            ]
        )
    )
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@seeded
@given(st.data(), mappings, values.filter(lambda value: value != ""))
def test_put_sets_one_value_and_keeps_the_rest(data, before, value):
    text = data.draw(saved(before))
    edited = put(text, "f", ["key"], value)
    if re.match(r'\ufeff?{\s*"', text):
        assert json.loads(edited.lstrip("\ufeff")) == {**before, "key": value}
    else:
        assert yaml.safe_load(edited) == {**before, "key": value}
    assert ("# mine" in edited) == ("# mine" in text)
    assert put(edited, "f", ["key"], value) == edited


@seeded
@given(mappings)
def test_a_dump_reads_back(data):
    assert list(yaml.safe_load_all(dump(data, data))) == [data, data]


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("key:\told # c\n", "new", "key: new # c\n"),
        ("key: # c\nb: 1\n", "new", "key: new # c\nb: 1\n"),
        ("key: |\n  old\n\nb: 1\n", "new", "key: new\n\nb: 1\n"),
        ("b: |\n  text\n# c\n", "new", "b: |\n  text\nkey: new\n# c\n"),
        ("key: 1\nkey: 2", "new", "key: new\nkey: new\n"),
        ("key: # c\n  # d\n  - a # e\n", ["a", "bb"], "key: # c\n  # d\n  - a # e\n  - bb\n"),
        ("key:\n- aa\n- bb\nc: 1\n", ["bb"], "key:\n- bb\nc: 1\n"),
        ("key:\n-\nc: 1\n", ["bb"], "key:\n- bb\nc: 1\n"),
        ("key: [a]\n", ["a", "b"], 'key: ["a", "b"]\n'),
        ("{}", "new", '{"key": "new"}\n'),
    ],
)
def test_put(text, value, expected):
    assert put(text, "f", ["key"], value) == expected


@pytest.mark.parametrize("text", ["key: &shared old\nother: *shared\n", "other: &shared old\nkey: *shared\n", ""])
def test_put_refuses_rather_than_change_another_value(text):
    with pytest.raises(NodenameError, match="cannot set key in f"):
        put(text, "f", ["key"], "new")


def test_a_syntax_error_does_not_quote_the_line():
    with pytest.raises(NodenameError, match="on line 2") as error:
        documents("a: 1\ntoken: s3cret: x\n", "f")
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize("path", [("a", 1), ("a", "b"), ("a", 0, "b"), ("b",), ("c",)])
def test_dig_finds_nothing(path):
    assert dig({"a": ["x"], "b": "~"}, *path) is None


@seeded
@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), values, st.data())
def test_no_comment_is_lost(items, value, data):
    notes = [data.draw(st.sampled_from(["", f" # note {n}."])) for n in range(len(items))]
    lines = [f"  {item},{note}\n" for item, note in zip(items, notes)]
    forms = [
        f"key: [ # top.\n{''.join(lines)}  ] # end.\n",
        f"key: [\n{''.join(lines[:-1])}  {items[-1]}{notes[-1]}\n  # last.\n  ]\n",
        "key:\n" + "".join(f"- {item}{note}\n" for item, note in zip(items, notes)),
        f"key: {{\n{''.join(lines).replace(',', ': 1,')}  }}\n",
        f"{{\n{''.join(lines).replace(',', ': 1,')}}}\n",
        "key: # top.\n  old\n",
        "key: | # top.\n  old\n",
    ]
    text = data.draw(st.sampled_from(forms))
    edited = put(text, "f", ["key"], value)
    assert (dig(documents(edited, "f")[0], "key") or "") == (dig({"key": value}, "key") or "")
    assert sorted(re.findall(r"# [\w ]+\.", edited)) == sorted(re.findall(r"# [\w ]+\.", text))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (["x", "b"], 'key: [\n  "x", # one\n  b # two\n]\n'),
        (["a", "b", "c"], 'key: [\n  a, # one\n  b, # two\n  "c"\n]\n'),
        (["a", "x", "b"], 'key: [\n  a, # one\n  "x",\n  b # two\n]\n'),
        (["b"], "key: [\n  # one\n  b # two\n]\n"),
    ],
)
def test_a_comment_in_a_flow_list_stays_with_its_item(value, expected):
    assert put("key: [\n  a, # one\n  b # two\n]\n", "f", ["key"], value) == expected


def test_a_refusal_names_the_line():
    with pytest.raises(NodenameError, match="in f, on line 2,"):
        put("a: 1\nkey: &shared old\nother: *shared\n", "f", ["key"], "new")
    with pytest.raises(NodenameError, match="mapping of settings on line 3"):
        documents("a: 1\n---\n- b\n", "f")
