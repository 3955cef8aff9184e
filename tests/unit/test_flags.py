import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.command_line import edit, parse, split, values
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
flags = st.builds(
    str.format,
    st.sampled_from(["--{}={}", "--{} {}", '--{}="{} b"', "'--{}={}'", "--{}={}\\ ", "--{}", "-{}={}"]),
    st.sampled_from(["name", "name-x", "x-name", "v", "node_ip"]),
    st.text("ab1.,=/", max_size=4),
)
gaps = st.sampled_from([" ", "  ", "\t", "\n", " \0", "\0 ", " \0  "])
lines = st.lists(st.tuples(flags, gaps).map("".join), max_size=6).map("".join)
noise = st.lists(st.sampled_from(["--name", "--v", *"=a \t\n\"'\\"]), max_size=12).map("".join)
wanted = st.sampled_from([None, "new"])


def others(line):
    return [(flag.name, flag.value) for flag in parse(split(line)) if flag.name != "name"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (" a\tb\r\nc ", ["a", "b", "c"]),
        ("""a="b c"d 'e "f' "" """, ["a=b cd", 'e "f', ""]),
        (r"""a\ b "c\"d" 'e\'f'""", ["a b", 'c"d', "e'f"]),
        ('a "b c', ["a", "b c"]),
        ("a\\", ["a"]),
        ("a\0b \0 c", ["ab", "c"]),
        ("a\u00a0b", ["a\u00a0b"]),
    ],
)
def test_split(line, expected):
    assert split(line) == expected


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["kubelet", "--node-ip=a", "--node_ip", "b", "--node-ip="], ["a", "b", ""]),
        (["--node-ip=a", "b", "--v=2", "c"], ["a b"]),
        (["--node-ips=a", "--x=--node-ip=b"], []),
        (["--node-ip", "--", "a"], [""]),
    ],
)
def test_values(args, expected):
    assert values(args, "node-ip") == expected


@pytest.mark.parametrize(
    ("line", "value", "expected"),
    [
        ("", "n", "--name=n"),
        ("--v=2  ", "n", "--v=2 --name=n  "),
        ("--name a.example b.example  --v='2'", "n", "--name=n  --v='2'"),
        ("--name=a --v=2 --name=b --w", "n", "--v=2 --name=n --w"),
        ("--name=a --name=b --v=2", None, "--v=2"),
        ("--v=2 \0  --name=a \0  --w", "n", "--v=2 \0  --name=n \0  --w"),
        ("--v=a\\  --name=b --w", None, "--v=a\\  --w"),
        ("--v='a b", "n", '"--v=a b" --name=n'),
    ],
)
def test_edit(line, value, expected):
    assert edit(line, "name", value) == expected


def test_an_absent_flag_is_added_only_on_request():
    assert edit("--v=2", "name", "n", add=False) == "--v=2"
    assert edit("--name=a", "name", "n", add=False) == "--name=n"


@seeded
@given(lines | noise, wanted)
def test_an_edit_sets_one_flag_and_keeps_the_others(line, value):
    edited = edit(line, "name", value)
    assert values(split(edited), "name") == ([value] if value else [])
    assert others(edited) == others(line)


@seeded
@given(lines | noise, wanted)
def test_editing_twice_equals_editing_once(line, value):
    once = edit(line, "name", value)
    assert edit(once, "name", value) == once


SUBSTITUTIONS = [
    "$(uname -n)",
    "`uname -n`",
    "${NODE:-a -b}",
    "$(echo $(uname -n) | tr -d ')' --squeeze)",
    '"$(uname -n)"',
    "a-$(id -u).$(dnsdomainname -v)",
]


@seeded
@given(st.lists(st.sampled_from(SUBSTITUTIONS), min_size=3, max_size=3), st.sampled_from("= "), gaps)
def test_a_substitution_is_replaced_whole_and_its_neighbours_stay(chosen, joint, gap):
    before, ours, after = chosen
    assert edit(f"--a={before}{gap}--name{joint}{ours}{gap}--b={after}", "name", "n") == (
        f"--a={before}{gap}--name=n{gap}--b={after}"
    )
    assert edit(f"--a={before}", "name", "n") == f"--a={before} --name=n"


@pytest.mark.parametrize(
    "line",
    ["--name=$(uname -n --v=2", "--name=`uname -n", "--a=$(b --name=c -d)", "--name=a $MORE", "--name=a $(cat -s f)"],
)
def test_a_flag_without_a_clear_end_is_refused(line):
    with pytest.raises(NodenameError, match="--name"):
        edit(line, "name", "n")


@pytest.mark.parametrize("variable", ["$MORE", "${MORE}"])
def test_a_commands_variable_is_a_value_only_if_one_is_missing(variable):
    assert edit(f"k --name a {variable}", "name", "n", in_command=True) == f"k --name=n {variable}"
    assert edit(f"k --name {variable} $B", "name", "n", in_command=True) == "k --name=n $B"
