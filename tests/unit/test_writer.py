import json

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.paths import RESTART_JOURNAL
from ansible_collections.nodename.kube.plugins.module_utils._host import writer
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk, digest

# As release 1.0.0 writes it. Every later release must read this.
JOURNAL_1 = json.dumps({"schema": 1, "previous": {"/env": "good", "/added": None}})


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """Its kubelet starts only while /env is good. The cluster tests restart a real one."""
    disk = Disk(str(tmp_path))
    monkeypatch.setattr(writer, "run", lambda *args, **options: "")
    monkeypatch.setattr(writer, "_restart_kubelet", lambda *args: disk.read("/env").startswith("good"))
    return disk


def test_a_file_that_changed_since_it_was_read_is_left_alone(disk):
    disk.write({"/env": "edited meanwhile"})
    with pytest.raises(NodenameError, match="/env changed after it was read"):
        writer.prepare(disk, [{"path": "/env", "digest": digest("old")}], {"/env": "new"})


def test_a_restart_that_works_clears_the_journal(disk):
    disk.write({"/env": "good"})
    writer.write_and_restart(disk, {"/env": "good too"}, {"/env": "good"}, 0, 1)
    assert (disk.read("/env"), disk.read(RESTART_JOURNAL)) == ("good too", None)


def test_a_failure_restores_the_files_from_before_an_interrupted_run(disk):
    disk.write({"/env": "bad", "/added": "new", RESTART_JOURNAL: JOURNAL_1})
    with pytest.raises(NodenameError, match=r"restored .* and it runs again"):
        writer.write_and_restart(disk, {"/env": "worse"}, {"/env": "bad"}, 0, 1)
    assert [disk.read(path) for path in ("/env", "/added", RESTART_JOURNAL)] == ["good", None, None]


def test_a_later_releases_journal_stops_the_write(disk):
    disk.write({"/env": "good", RESTART_JOURNAL: '{"schema": 2}'})
    with pytest.raises(NodenameError, match="from a later release"):
        writer.write_and_restart(disk, {"/env": "good too"}, {"/env": "good"}, 0, 1)
    assert disk.read("/env") == "good"


def test_a_file_that_was_edited_since_the_journal_is_not_rolled_back_past_that(disk):
    journal = {**json.loads(JOURNAL_1), "written": {"/env": digest("ours")}}
    disk.write({"/env": "good, by hand", RESTART_JOURNAL: json.dumps(journal)})
    with pytest.raises(NodenameError, match="runs again"):
        writer.write_and_restart(disk, {"/env": "bad"}, {"/env": "good, by hand"}, 0, 1)
    assert disk.read("/env") == "good, by hand"
