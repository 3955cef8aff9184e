"""Input that Ansible misreads without a word, before any of it reaches this collection."""

from __future__ import annotations

import codecs
import os
from typing import Sequence

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.text import sentences
from ..._engine.context import Context
from ..._engine.variables import INSPECTED
from ..._model.inventory import INVENTORY_ERROR, Variables

_LISTS = (
    *("nodename_targets", "nodename_hosts", "nodename_cluster_dns", "nodename_manifests", "nodename_audit_ignore"),
    *("nodename_upgrade_args", "nodename_serial", "nodename_join_batch"),
)
_DEFAULT_SOURCE = "/etc/ansible/hosts"
_MARK = "\ufeff"
_SAVE = "Save the inventory as UTF-8 without one. Nothing was changed."


def refuse_cut_lists(context: Context) -> None:
    """Ansible reads -e "NAME=a, b" as "a,", and keeps the stray words in _raw_params."""
    texts = [name for name in _LISTS if isinstance(context.unevaluated(name), str)]
    if texts and "_raw_params" in context.variables:
        raise NodenameError(
            f"An -e NAME=VALUE has words after a space, which Ansible drops, so {' or '.join(texts)} may be cut short. "
            "Separate the items with commas alone. Nothing was changed."
        )


def refuse_near_misses(context: Context, hosts: Sequence[str]) -> None:
    """In the task's own variables, and in those of the hosts that the run has inspected, which come first."""
    found: dict[str, list[str]] = {problem: [] for problem in context.misspelt}
    for host in hosts:
        if not (inspected := context.read(INSPECTED, host)):
            break
        for problem in inspected.get("misspelt", []):
            found.setdefault(str(problem), []).append(host)
    if found:
        raise NodenameError(" ".join([*sentences(found), "Nothing was changed."]))


def _has_mark(source: str) -> bool:
    if not (os.path.isfile(source) and os.access(source, os.R_OK)):  # a folder, a pipe or a list of hosts
        return False
    with open(source, "rb") as file:
        return file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8


def refuse_byte_order_mark(hosts: Sequence[str], sources: Sequence[str]) -> None:
    """In an INI file the mark becomes part of the first word. Ahead of a comment or a blank line it does no harm."""
    for host in hosts:
        if host.startswith(_MARK) and host != _MARK:
            raise NodenameError(
                f"A byte-order mark hides the inventory's line for {shown(host[1:])}, with its variables. {_SAVE}"
            )
    for source in [] if hosts else sources:
        if _has_mark(source):
            raise NodenameError(f"Ansible found no host in {source}, which starts with a byte-order mark. {_SAVE}")


def refuse_failed_inventory(variables: Variables) -> None:
    """Ansible only warns of a source that it cannot read, and goes on without its hosts and its kubeconfig."""
    if error := variables.get(INVENTORY_ERROR):
        raise NodenameError(f"The inventory could not be read, so nothing tells which cluster is meant. {error}")


def refuse_unread_inventory(hosts: Sequence[str], sources: Sequence[str]) -> None:
    """For a run that is about to use a kubeconfig which nobody named."""
    given = [source for source in sources if source != _DEFAULT_SOURCE]
    if given and not hosts:
        raise NodenameError(
            f"Ansible found no host in {given[0]}, so nothing tells which cluster is meant. Correct the inventory, as "
            "its warning says, or leave it out, or set nodename_kubeconfig. Nothing was changed."
        )
