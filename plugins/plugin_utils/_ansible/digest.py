"""What the callback `brief` says of a run's results. Ansible has censored those of `no_log` by then."""

from __future__ import annotations

import json
from typing import Any, Mapping, Sequence

from ...module_utils._core.text import counted
from .._model import screen

_HIDDEN = "It failed, and no_log hides why."


def _printable(text: str) -> str:
    return "\n".join(screen.printable(line.expandtabs()) for line in text.strip().splitlines())


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def error_in(result: Mapping[str, Any]) -> str:
    if "censored" in result:
        return _HIDDEN
    said = result.get("stderr") or result.get("module_stderr") or result.get("stdout") or result.get("module_stdout")
    parts = [_text(part).strip() for part in (result.get("msg") or result.get("reason"), said) if part]
    parts = parts[:1] if parts and parts[-1] in parts[0] else parts
    return "\n".join(parts) or "It failed, and gave no reason."


def message_in(host: str, result: Mapping[str, Any]) -> list[str]:
    """What a debug task prints."""
    if "censored" in result:
        return []
    ansibles = {"changed", "failed", "ansible_loop_var", "ansible_index_var", "ansible_loop"}
    ansibles |= {result.get("ansible_loop_var", "")}
    values = {key: value for key, value in result.items() if key not in ansibles and not key.startswith("_ansible")}
    return [_printable(f"{host}: {_text(values.get('msg', values))}")]


def _line(start: str, hosts: Sequence[str], total: int = 0) -> str:
    names = sorted(set(hosts) - {"", "localhost"})
    return _printable(screen.about_hosts(start, names, total) if names else start)


class Digest:
    """Gathers a task's results, so that many hosts share a line. The host is empty for a task that runs once."""

    def __init__(self) -> None:
        self._changes: dict[str, list[str]] = {}
        self._repeats: list[str] = []
        self.hosts: set[str] = set()
        self._errors: dict[str, set[str]] = {}

    def change(self, host: str, task: str, check: bool) -> None:
        self._changes.setdefault(f"{'would change' if check else 'changed'}: {task}", []).append(host)

    def take_changes(self) -> list[str]:
        changes, self._changes = self._changes, {}
        return [_line(start, hosts, len(self.hosts - {"localhost"})) for start, hosts in changes.items()]

    def error(self, host: str, task: str, text: str) -> list[str]:
        """Nothing, if the error has been shown. The collection's own messages start with the host."""
        text = text[len(host) + 2 :] if host and text.startswith(f"{host}: ") else text
        hosts = self._errors.setdefault(f"{task}: {text}" if text == _HIDDEN else text, set())
        is_new, is_hosts_first = not hosts, hosts.isdisjoint((host, ""))
        hosts.add(host)
        if is_new:
            return [_line(f"error: {task}", [host]), _printable(text)]
        self._repeats += [host] if host and is_hosts_first else []
        return []

    def take_repeats(self) -> list[str]:
        hosts, self._repeats = self._repeats, []
        return [_line(f"error: the same on {counted(len(set(hosts)), 'more host')}", hosts)] if hosts else []

    def last_line(self, totals: Mapping[str, Mapping[str, int]], check: bool) -> str:
        """`totals` are those of Ansible's recap."""
        if failed := [host for host, each in totals.items() if each["failures"] or each["unreachable"]]:
            to_blame = {host for hosts in self._errors.values() for host in hosts}
            return _line("Failed", [host for host in failed if host in to_blame]) + "."
        if not totals:
            return "No task ran. Check the inventory, --limit and the tags."
        if check:
            return "This was a check: nothing was changed."
        return "Done." if any(each["changed"] for each in totals.values()) else "Done. Nothing was changed."
