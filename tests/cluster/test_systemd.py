"""Our reading of units and environment files, against the arguments that real systemd passes."""

import json

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import command_line
from ansible_collections.nodename.kube.plugins.module_utils._core.files import FileCopies
from ansible_collections.nodename.kube.plugins.module_utils._systemd import envfile, units
from tests.cluster.session import own_lab

HOST = "w1"
ETC, RUN, LIB = "/etc/systemd/system", "/run/systemd/system", "/usr/lib/systemd/system"
UNIT, ENV = f"{LIB}/probe.service", "/etc/default/probe"
PROBE = "/usr/local/bin/probe"

RUN_PROBE = """
import json, pathlib, subprocess, sys
files = {pathlib.Path(path): text for path, text in json.load(sys.stdin).items()}
try:
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    subprocess.run("rm -f /run/args; systemctl daemon-reload && systemctl start probe", shell=True, check=True)
finally:
    for path in files:
        path.unlink()
print(json.dumps(pathlib.Path("/run/args").read_bytes().decode().split("\\0")[:-1]))
"""


def unit(lines="", command=f"{PROBE} --first $A $B"):
    head = "[Unit]\nStartLimitIntervalSec=0\n[Service]\nType=oneshot\n"
    return {UNIT: f"{head}EnvironmentFile=-{ENV}\nExecStart={command}\n{lines}\n"}


def env(text):
    return {**unit(), ENV: text}


def drop_in(folder, name, lines, of="probe.service"):
    return {f"{folder}/{of}.d/{name}": f"[Service]\n{lines}\n"}


CASES = {
    "bare": env("A=--name old --v=2  \n B = --name=later\n"),
    "quotes": env("""A='--x="a b" --name=old'\nB="--y='c d' --z=\\"e f\\""\n"""),
    "joined quotes": env("""A="--x=a" 'b' c --name=old\n"""),
    "backslashes": env(r"""A="--x='a\b' --y=c\\\\d --z=\$e --name=old" """ + "\nB=--w=a\\\\ b\\ \n"),
    "no expansion": env("B=--v=2\nA=--x=$B --y=${B} --z=%H --name=old\n"),
    "continuation": env('A="--v=2 \\\n  --name=old \\\n"\nB=--x=a\\\nb \\\n --y\n'),
    "continuation in single quotes": env("A='--name=old --v=2 \\\n --x'\n"),
    "line breaks in quotes": env('A="--v=2\n--name=old\n"\n'),
    "crlf": env('A="--name=old"\r\nB=--v=2\r\n'),
    "crlf continuation": env('A=--name=old \\\r\n --v=2\r\nB="--x \\\r\n --y"\r\n'),
    "bom": env("\ufeffA=--name=old\nB=--v=2"),
    "export": env("export A=--name=old\nB=--v=2\n"),
    "comments": env("# A='--no\n;B=--no\nA=\"--v=2\" # it's so\nB=--x # y\n"),
    "assigned twice": env("A=--name=one\nA=--v=2\n"),
    "open quote in a value": env('A=--v=2 --x="a b\n'),
    "backslash at the end": env("A=--v=2\\"),
    "file beats unit": {**unit("Environment=A=--name=unit B=--v=2"), ENV: "A=--name=file"},
    "wildcards": {**unit(f"EnvironmentFile={ENV}.?"), f"{ENV}.2": "A=--v=2", f"{ENV}.1": "A=--v=1\nB=--x"},
    "file list reset": {**unit("EnvironmentFile=\nEnvironment=A=--v=2"), ENV: "A=--no"},
    "unit quotes": unit("""Environment='A=--name old --x="a b"' B="--y=1 --z=2" """),
    "unit escapes": unit(r'Environment="A=--x=\x41\102\s--y=\"a b\"\n--z=c\\\\d\t--name=old"'),
    "unknown escape": unit(r"Environment=A=--v=2 B=--x=\d A=--no"),
    "open quote in a unit": unit('Environment=A=--v=2 "B=--x'),
    "unit continuation": unit('Environment="A=--v=2\\\n# no\n--name=old" \\\n  B=--x'),
    "escaped backslash at the end": unit("Environment=C=a\\\\\nEnvironment=A=--v=2"),
    "specifiers": {
        **unit("Environment=A=--name=%H\nEnvironmentFile=/etc/%p.env", f"{PROBE} --x=%l,%n,%N,%%H $A $B"),
        "/etc/probe.env": "B=--v=2",
    },
    "environment reset": unit("Environment=B=--no\nEnvironment=\nEnvironment=A=--v=2"),
    "unset": unit("Environment=A=--v=2 B=--no\nUnsetEnvironment=A=--other B=--no"),
    "other sections": unit("Environment=A=--v=2\n[X-Mine]\nEnvironment=B=--no"),
    "braces": unit('Environment="C=a b" A=--v=2', f"{PROBE} --x=${{C}} --y=$C --z=$${{C}} --w=${{NONE}} $A"),
    "command prefixes": unit("Environment=A=--v=2", f"-@{PROBE} --argv0 --x='a b' --y=\\d $A"),
    "unit with crlf and bom": {UNIT: "\ufeff" + unit("Environment=A=--v=2 \\\n B=--x")[UNIT].replace("\n", "\r\n")},
    "etc hides lib": {**unit("Environment=B=--no"), f"{ETC}/probe.service": unit("Environment=A=--v=2")[UNIT]},
    "drop-ins": {
        **unit(),
        **drop_in(ETC, "10.conf", "Environment=A=--v=1"),
        **drop_in(RUN, "10.conf", "Environment=B=--hidden"),
        **drop_in(LIB, "20.conf", f"Environment=A=--v=2\nExecStart=\nExecStart={PROBE} $B $A $C"),
        **drop_in(ETC, "20.conf", "Environment=B=--general", of="service"),
        **drop_in(ETC, "30.conf", "Environment=C=--all", of="service"),
        **drop_in(ETC, "40.conf.bak", "Environment=A=--no"),
        **drop_in(ETC, ".50.conf", "Environment=B=--no"),
    },
}


@pytest.fixture(scope="module")
def systemd_lab(tmp_path_factory):
    with own_lab(tmp_path_factory, [HOST]) as lab:
        lab.run(HOST, f"cat >{PROBE} && chmod +x {PROBE}", stdin="#!/bin/sh\nprintf '%s\\0' \"$@\" >/run/args\n")
        lab.run(HOST, "cat >/root/run_probe.py && hostname w.example", stdin=RUN_PROBE)
        yield lab


def real_flags(lab, files):
    args = json.loads(lab.run(HOST, "python3 /root/run_probe.py", stdin=json.dumps(files)).stdout)
    return [(flag.name, flag.value) for flag in command_line.parse(args)]


def our_flags(files):
    service = units.load_service("probe", FileCopies({**files, "/proc/sys/kernel/hostname": "w.example\n"}))
    return [(flag.name, flag.value) for flag in service.flags()]


def edited(files, change):
    return {
        path: units.edit_environment(text, "A", change)
        if "/systemd/" in path
        else envfile.edit(envfile.tidy(text, ["A"]), "A", change)
        for path, text in files.items()
    }


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_we_read_what_systemd_passes(systemd_lab, files):
    assert our_flags(files) == real_flags(systemd_lab, files)


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_systemd_passes_our_edit_and_the_other_flags(systemd_lab, files):
    after = edited(files, lambda value: command_line.edit(value, "name", "new"))
    real = real_flags(systemd_lab, after)
    assert our_flags(after) == real
    assert ("name", "new") in real
    tidied = our_flags(edited(files, lambda value: value))
    assert [flag for flag in real if flag[0] != "name"] == [flag for flag in tidied if flag[0] != "name"]
