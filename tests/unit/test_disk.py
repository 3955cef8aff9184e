import contextlib
import errno
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.files import FileCopies
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import MAX_FILE_BYTES, Disk

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
paths = st.lists(st.sampled_from(["", "..", ".", "a", "b", "c"]), min_size=2, max_size=5).map("/".join)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def disk(root):
    return Disk(str(root))


def contents(root):
    return {path.name: path.read_text() for path in root.rglob("*") if path.is_file()}


def test_text_comes_back_unchanged(disk):
    disk.write({"/etc/new/a": "\ufeffé\r\n"})
    assert (disk.read("/etc/new/a"), disk.mode("/etc/new/a")) == ("\ufeffé\r\n", 0o644)
    assert (disk.read("/etc/b"), disk.read("/etc/new/a/b")) == (None, None)


def test_a_file_keeps_its_owner_and_mode(disk, root):
    owner = (1234, 1235) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    disk.write({"/a": "old"}, {"/a": 0o640})
    os.chown(root / "a", *owner)
    disk.write({"/a": "new"})
    assert ((root / "a").stat().st_uid, (root / "a").stat().st_gid, disk.mode("/a")) == (*owner, 0o640)


def test_the_size_limit(disk):
    disk.write({"/fits": "a" * MAX_FILE_BYTES, "/large": "a" * (MAX_FILE_BYTES + 1)})
    assert len(disk.read("/fits")) == MAX_FILE_BYTES
    with pytest.raises(ValueError, match="512 KiB"):
        disk.read("/large")


def test_what_is_not_text_is_an_error(disk, root):
    (root / "binary").write_bytes(b"\xff")
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")
    for path, message in (("/binary", "utf-8"), ("/pipe", "a pipe"), ("/loop", "symbolic links"), ("/", "directory")):
        with pytest.raises((OSError, ValueError), match=message):
            disk.read(path)
    assert not disk.exists("/loop")


@pytest.mark.parametrize("target", ["../outside", "{}/outside"])
def test_a_link_to_the_outside_stays_inside(disk, root, tmp_path, target):
    (tmp_path / "outside").write_text("old")
    (root / "link").symlink_to(target.format(tmp_path))
    assert disk.read("/link") is None
    disk.write({"/link": "new"})
    assert (disk.read("/link"), (root / "link").is_symlink()) == ("new", True)
    disk.remove("/link")
    assert (disk.read("/link"), (tmp_path / "outside").read_text()) == (None, "old")


@seeded
@given(paths, paths, paths)
def test_no_path_leads_out_of_the_root(a, b, path):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "a").symlink_to(a)
        (root / "b").symlink_to(b)
        with contextlib.suppress(OSError):
            assert root in (Path(Disk(folder).locate(path)).resolve() / "x").parents


@pytest.mark.parametrize(("call", "code"), [("fsync", errno.ENOSPC), ("open", errno.EROFS), ("chmod", errno.EPERM)])
def test_a_failing_write_changes_nothing(disk, root, monkeypatch, call, code):
    disk.write({"/a": "old", "/b": "old"})
    real, calls = getattr(os, call), []

    def fail_second(*args, **kwargs):
        calls.append(args)
        if len(calls) == 2:
            raise OSError(code, os.strerror(code))
        return real(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(os, call, fail_second)
        with pytest.raises(NodenameError, match=f"cannot write /b: {os.strerror(code)}"):
            disk.write({"/a": "new", "/b": "new"})
    assert contents(root) == {"a": "old", "b": "old"}


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("dev/null")])
def test_only_plain_files_are_replaced_or_removed(disk, root, make):
    make(root / "b")
    with pytest.raises(NodenameError, match="not a plain file"):
        disk.write({"/a": "new", "/b": "new"})
    with pytest.raises(NodenameError, match="not a plain file"):
        disk.remove("/b")
    assert os.listdir(root) == ["b"]


def test_what_an_interrupted_write_left_is_cleared(disk, root):
    (root / ".a.nodename").write_text("half")
    disk.write({"/a": "new"})
    assert contents(root) == {"a": "new"}


def test_copies_glob_like_the_disk(disk):
    texts = dict.fromkeys(["/d/b.conf", "/d/a.conf", "/d/.c.conf", "/d/a.conf~", "/d/e/f.conf"], "")
    disk.write(texts)
    for files in (disk, FileCopies(texts)):
        assert (files.glob("/d/*.conf"), files.glob("/none/*")) == (["/d/a.conf", "/d/b.conf"], [])


def test_a_latin_1_file_is_named_with_its_line_and_a_remedy(disk, root):
    (root / "old").write_bytes("A=1\r\n# Müller\r\n".encode("latin-1"))
    with pytest.raises(ValueError, match=r"0xfc on line 2 .* Save it as UTF-8"):
        disk.read("/old")
