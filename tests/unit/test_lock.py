"""Who gets a host's lock, and when another run counts as over."""

import subprocess

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._host import lock
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk
from ansible_collections.nodename.kube.plugins.plugin_utils._engine import runs
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings


def request(run_id, seconds=60, replace="", held=False):
    run = {**runs.this_run("upgrade"), "id": run_id}
    return {"run": run, "seconds": seconds, "replace": replace, "held": held}


@pytest.fixture
def disk(tmp_path):
    return Disk(str(tmp_path))


def test_the_lock_passes_only_to_a_run_that_names_the_holder(disk):
    lock.take(disk, request("first"))
    lock.release(disk, "second")
    with pytest.raises(lock.Busy) as busy:
        lock.take(disk, request("second", replace="earlier"))
    assert (busy.value.holder["id"], busy.value.holder["work"]) == ("first", "upgrade")
    lock.take(disk, request("second", replace="first"))
    with pytest.raises(NodenameError, match="has lost its lock, to the upgrade of"):
        lock.take(disk, request("first", held=True))
    lock.release(disk, "second")
    with pytest.raises(NodenameError, match="has lost its lock"):
        lock.take(disk, request("first", held=True))


def test_a_single_step_holds_the_lock_while_it_works(disk):
    with lock.working(disk, request("only", seconds=-5)):
        assert lock.read_holder(disk)["seconds_left"] > 0
    assert lock.read_holder(disk) is None


def holder(**more):
    return {**runs.this_run("rename"), "id": "other", "since": "noon", "seconds_left": 90, **more}


def test_a_run_on_this_machine_is_over_when_its_process_is():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        live = holder(pid=process.pid, started=runs._started(process.pid), seconds_left=-1)
        with pytest.raises(NodenameError, match=f"another run holds it: rename, .*process {process.pid}"):
            runs.require_over(live, Settings({}), "it")
        runs.require_over({**live, "started": "before the id was reused"}, Settings({}), "it")
    runs.require_over(live, Settings({}), "it")


def test_a_run_elsewhere_is_over_when_its_lock_lapses_or_the_user_says_so():
    far = holder(machine="far")
    with pytest.raises(NodenameError, match="lapses in 90 s, or set nodename_break_lock=other"):
        runs.require_over(far, Settings({"nodename_break_lock": "another"}), "it")
    runs.require_over(far, Settings({"nodename_break_lock": "other"}), "it")
    runs.require_over({**far, "seconds_left": 0}, Settings({}), "it")
    runs.require_over({**far, "work": "maintenance"}, Settings({}), "it", finishing="maintenance")
