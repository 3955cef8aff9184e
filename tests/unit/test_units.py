import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core import command_line
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.files import FileCopies
from ansible_collections.nodename.kube.plugins.module_utils._systemd.units import (
    Given,
    edit_directive,
    edit_environment,
    load_service,
    unit_files,
)

ETC, LIB = "/etc/systemd/system", "/usr/lib/systemd/system"
UNIT = f"{LIB}/k.service"

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def load(lines, files=None):
    return load_service("k", FileCopies({UNIT: f"[Service]\n{lines}\n", **(files or {})}))


def set_name(text):
    return edit_environment(text, "A", lambda value: command_line.edit(value, "name", "new"))


def test_drop_ins_apply_by_name_and_etc_hides_lib():
    used = [f"{ETC}/k.service", f"{ETC}/service.d/0.conf", f"{LIB}/k.service.d/1.conf", f"{ETC}/k.service.d/2.conf"]
    unused = [UNIT, f"{LIB}/k.service.d/2.conf", f"{ETC}/k.service.d/3.conf.bak", f"{ETC}/k.service.d/.4.conf"]
    assert unit_files("k", FileCopies(dict.fromkeys(unused + used, ""))) == used


def test_each_flag_names_its_source():
    service = load("Environment=A=--v=1 B=--v=0\nEnvironmentFile=-/e\nExecStart=k --w $A $B $C", {"/e": "B=--v=2"})
    assert service.flags() == [Given("w", "", UNIT, ""), Given("v", "1", UNIT, "A"), Given("v", "2", "/e", "B")]
    assert service.variables == ["A", "B", "C"]
    assert (service.option("v"), service.option("w", "default"), service.last("x")) == ("2", "default", None)


def test_no_unit_means_no_command():
    assert load_service("k", FileCopies({})).command == []


def test_drop_ins_apply_on_top_of_a_base():
    files = FileCopies({f"{ETC}/k.service.d/a.conf": "[Service]\nEnvironment=A=--v=2"})
    assert load_service("k", files, "[Service]\nExecStart=k $A").option("v") == "2"


@pytest.mark.parametrize(("files", "expected"), [({"/etc/hostname": "# a\nw.example\n"}, "w.example,w"), ({}, "%H,%l")])
def test_hostname_specifiers(files, expected):
    assert load("ExecStart=k --name=%H,%l", files).option("name") == expected


def test_a_broken_environment_file_is_named():
    with pytest.raises(NodenameError, match=r"^/e: the quote"):
        load("EnvironmentFile=/e", {"/e": 'A="'})


@pytest.mark.parametrize("path", ["/e", f"{ETC}/k.service.d"])
def test_what_cannot_be_read_is_not_taken_for_absent(path):
    with pytest.raises(NodenameError, match=f"cannot read {path}: denied"):
        load_service("k", FileCopies({UNIT: "[Service]\nEnvironmentFile=-/e"}, {path: "denied"}))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Environment=B=1 A=--v=%H 'C=2'", "Environment=B=1 \"A=--v=%H --name=new\" 'C=2'"),
        ("Environment='A=--name old'", "Environment='A=--name=new'"),
        ("Environment=A=--name=new", None),
        ("#Environment=A=\nEnvironment=AA= A\n[X-Other]\nEnvironment=A=", None),
    ],
)
def test_edit_environment(before, after):
    assert set_name(f"[Service]\n{before}\n") == f"[Service]\n{after or before}\n"


@seeded
@given(
    st.sampled_from("\"'"),
    st.lists(st.sampled_from(["--name=a", "--name b", "--v=%%", r"--w=\"a b\"", r"--x=a\\\\b", r"--y=\x41"])),
    st.sampled_from([" ", " \\\n  ", " \\\n# a\n  ", r"\n", r"\s"]),
)
def test_an_edit_keeps_the_other_flags_and_settles(quote, flags, gap):
    text = f"[Service]\nEnvironment={quote}A={gap.join(flags)}{quote} B=--z\nExecStart=k $A $B"
    before, after = load(text).flags(), load(set_name(text)).flags()
    assert [flag.value for flag in after if flag.name == "name"] == ["new"]
    assert [flag for flag in after if flag.name != "name"] == [flag for flag in before if flag.name != "name"]
    assert set_name(set_name(text)) == set_name(text)


@seeded
@given(st.lists(st.sampled_from(["--name=a", "--name", "b", "--v=2", "--w=%m"]), min_size=1), st.data())
def test_every_comment_in_a_continued_line_survives(words, data):
    gaps = [
        data.draw(st.sampled_from([" ", "\\\n", f" \\\n# it's {n}.\n  ", f"\\\n ; {n}. \\\n"]))
        for n in range(len(words))
    ]
    value = "--u" + "".join(gap + word for gap, word in zip(gaps, words))
    text = f'[Service]\nEnvironment="A={value}"\nExecStart=k {value} --z=1 $A\n'
    edited = edit_directive(
        set_name(text), "ExecStart", lambda line: command_line.edit(line, "name", "new", False, True)
    )
    comments = [sorted(re.findall(r"^ ?[#;].*", each, re.MULTILINE)) for each in (text, edited)]
    assert comments[0] == comments[1]
    assert load(edited).option("name") == "new"
    others = [[flag for flag in load(each).flags() if flag.name in "vw"] for each in (text, edited)]
    assert others[0] == others[1]


def test_an_environment_file_is_found_below_a_folders_specifier():
    assert load("EnvironmentFile=%E/k\nExecStart=k $A", {"/etc/k": "A=--v=3"}).option("v") == "3"
