import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core import command_line
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._systemd.envfile import (
    append,
    below_continued_comments,
    edit,
    parse,
    tidy,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@st.composite
def saved_files(draw):
    """One setting of ARGS between other lines, in any of the ways that people write it."""
    quote = draw(st.sampled_from(["", '"', "'"]))
    gap = draw(st.sampled_from([" ", "\t"] if quote == "'" else [" ", " \\\n  "]))
    name = draw(st.sampled_from([[], ["--name=old"], ["--name", "old"], ["--name=a.example", "b.example"]]))
    value = gap.join(["--v", "2", *name, "--labels=a=b,c=d"])
    line = f"{draw(st.sampled_from(['', '  ', 'export ']))}ARGS={quote}{value}{quote}"
    line += draw(st.sampled_from(["", " ", " # it's needed"]))
    text = "\n".join(draw(st.permutations([line, "# ARGS='--name=no", "", "OTHER='--name=other'"])))
    text += draw(st.sampled_from(["", "\n"]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def set_name(text):
    return edit(tidy(text, ["ARGS"]), "ARGS", lambda value: command_line.edit(value, "name", "new"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A=1\nA=2\n B = x y \n", {"A": "2", "B": "x y"}),
        ("A=\"1\"\r\nB='2'\r\nC=3\r\n", {"A": "1", "B": "2", "C": "3"}),
        ("\ufeffA=1\nexport B=2\n#C=3\n;D=4\nE\n", {}),
        ('A=1 \\\n 2\nB="3\\\n4\n5"', {"A": "1  2", "B": "34\n5"}),
        ("A=1 \\\r\n 2\r\n", {"A": "1 "}),
        ("A=1 # one", {"A": "1 # one"}),
        (r'A="\"\$\n" ' + r"'\$'", {"A": r'"$\n\$'}),
        ('A=x="y"\\ \nB=$A', {"A": 'x="y" ', "B": "$A"}),
        ('A="\nB=1\n"', {"A": "\nB=1\n"}),
    ],
)
def test_parse(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize("quote", "\"'")
def test_an_open_quote_is_reported_with_its_line(quote):
    with pytest.raises(NodenameError, match="line 2"):
        parse(f"A=1\nB={quote}2\nC=3\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("export A=1\nexport B=2 # two\n", "A=1\nexport B=2 # two\n"),
        ('A="1" # one\n', '# one\nA="1"\n'),
        ("A= # none\n", "# none\nA=\n"),
        ('A=--x="a #b" --y=c#d\n', 'A=--x="a #b" --y=c#d\n'),
    ],
)
def test_tidy(text, expected):
    assert tidy(text, ["A"]) == expected


def test_an_edit_keeps_line_breaks_and_comments():
    assert set_name('# a\nARGS="--v=2 \\\n  --name=old"\n# b\n') == '# a\nARGS="--v=2 \\\n  --name=new"\n# b\n'


def test_a_right_value_keeps_its_quoting():
    assert set_name("ARGS='--name=new'") == "ARGS='--name=new'"


@seeded
@given(saved_files())
def test_an_edit_gives_what_the_user_meant(text):
    edited = set_name(text)
    variables = parse(edited)
    flags = sorted((flag.name, flag.value) for flag in command_line.parse(command_line.split(variables.pop("ARGS"))))
    assert flags == [("labels", "a=b,c=d"), ("name", "new"), ("v", "2")]
    assert variables == {"OTHER": "--name=other"}
    assert edited.count("#") == text.count("#")
    assert set_name(edited) == edited


@seeded
@given(st.sampled_from(["", "A=1", "A=1\n", "A=1\\", "A=1\\\n", "# a \\"]), st.text("a \t\n\"'\\$`#=é", max_size=8))
def test_an_appended_value_reads_back(text, value):
    assert parse(append(text, "B", value)) == {**parse(text), "B": value}


@seeded
@given(saved_files())
def test_a_variable_that_is_left_off_is_not_switched_on(text):
    assert ("ARGS" in parse(tidy(text, ["ARGS"], ["ARGS"]))) == ("ARGS" in parse(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n# a \\\nA=1\n; b \\\n  export B=2\n", [(2, "A"), (4, "B")]),
        ("# a \\\n# b \\\nA=1", [(2, "A")]),
        ("# a \\\\\nA=1\n# b \\ \nB=1\n# c \\\n\nC=1\n# d \\\r\nD=1\r\n# e \\", []),
        ('A="\n# a \\\nB=1"', []),
    ],
)
def test_assignments_below_a_continued_comment(text, expected):
    assert list(below_continued_comments(text)) == expected


@pytest.mark.parametrize("text", ["# a \\\r\nA=1\r\n", "A=1 # a \\"])
def test_tidying_puts_nothing_directly_below_a_continued_comment(text):
    assert tidy(text, ["A"]).rstrip("\n") == "# a \\\n\nA=1"
