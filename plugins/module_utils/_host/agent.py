"""Take a supervisor's agent out of its cluster, and start it again under the name that its files now give."""

from __future__ import annotations

import os
from typing import TypedDict

from .._core import paths
from .._core.errors import NodenameError
from .._core.programs import log_tail, run
from .._core.remote import remote
from .._core.results import Result
from .._core.wait import every, wait_until
from .disk import Disk


class Agent(TypedDict):
    """`identity` are the files that show it has joined, the certificate first. Each start fetches them anew.

    `stop_pods` is the program's own script that ends the containers, which outlive its unit. It finds them by
    the data folder, which it takes only from the variables in `environment`.
    """

    unit: str
    identity: list[str]
    stop_pods: str
    environment: dict[str, str]


def _hold(agent: Agent) -> str:
    """While this drop-in exists, not even a reboot starts the agent, which would register a Node of its own accord."""
    return f"/etc/systemd/system/{agent['unit']}.service.d/nodename-hold.conf"


def _release(disk: Disk, agent: Agent) -> None:
    disk.remove(_hold(agent))
    run(["systemctl", "daemon-reload"])


@remote("host_agent")
def leave(disk: Disk, agent: Agent) -> Result:
    """Stop it until `start`, and drop its identity."""
    note = "# nodename.kube has stopped this agent. Run its playbook again to finish."
    disk.write({_hold(agent): f"{note}\n[Unit]\nConditionPathExists=!{_hold(agent)}\n"})
    try:
        run(["systemctl", "daemon-reload"])
        run(["systemctl", "stop", agent["unit"]])
    except NodenameError:
        if disk.exists(agent["identity"][0]):
            disk.remove(_hold(agent))
            run(["systemctl", "daemon-reload"], check=False)
            run(["systemctl", "start", "--no-block", agent["unit"]], check=False)
        raise
    # The journal's files hold the old name.
    for path in (*agent["identity"], paths.RESTART_JOURNAL):
        disk.remove(path)
    return {"changed": True}


@remote("host_agent")
def start(disk: Disk, agent: Agent, timeout: float) -> Result:
    """systemctl alone would wait for ever for an agent that its server turns away."""
    unit = agent["unit"]
    _release(disk, agent)
    run(["systemctl", "start", "--no-block", unit])
    if not wait_until(lambda: disk.exists(agent["identity"][0]), bool, every(1, timeout)):
        log = log_tail(unit)
        raise NodenameError(
            f"{unit} got no certificate within {timeout:g} s. Check that its token is still valid and that its server "
            f"answers, then run again. Read `journalctl -u {unit}`: {log}"
        )
    return {"changed": True}


@remote("host_agent")
def retire(disk: Disk, agent: Agent) -> Result:
    """Leave for good. The program and its data stay, as they include the local volumes."""
    leave(disk, agent)
    run(["systemctl", "disable", agent["unit"]])
    notes = []
    if os.access(agent["stop_pods"], os.X_OK):
        run([agent["stop_pods"]], timeout=300, environment=agent["environment"])
    else:
        notes.append(f"there is no {agent['stop_pods']}, so the containers of its DaemonSets run until it reboots.")
    disk.remove(paths.RENAME_RECORD)
    _release(disk, agent)
    return {"changed": True, "notes": notes}
