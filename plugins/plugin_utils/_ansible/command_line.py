"""What ansible-playbook was started with."""

from __future__ import annotations

import os
from typing import Iterator

import yaml
from ansible import constants, context
from ansible.parsing.splitter import parse_kv

_VALUES = {"remote_user": "--user", "private_key_file": "--private-key", "connection": "--connection"}
_DEFAULTS = (constants.DEFAULT_REMOTE_USER, constants.DEFAULT_PRIVATE_KEY_FILE, constants.DEFAULT_TRANSPORT)
_LISTS = {"vault_password_files": "--vault-password-file", "vault_ids": "--vault-id"}
_SWITCHES = {"ask_pass": "--ask-pass", "become_ask_pass": "--ask-become-pass", "ask_vault_pass": "--ask-vault-pass"}


def _short(path: str) -> str:
    """Ansible has made the path absolute."""
    here = os.getcwd() + os.sep
    return path[len(here) :] if path.startswith(here) else path


def playbooks() -> list[str]:
    return [str(name) for name in context.CLIARGS.get("args") or ()]


def typed_variables() -> set[str]:
    """The names that -e sets without a file."""
    texts = [text for text in context.CLIARGS.get("extra_vars") or () if text and not text.startswith("@")]
    return {
        str(name)
        for text in texts
        for name in (yaml.load(text, yaml.BaseLoader) if text.startswith("{") else parse_kv(text))
    }


def repeatable_options() -> Iterator[str]:
    """Those that another playbook would need too. Typed variables may be secrets, so only their files are given."""
    given = context.CLIARGS
    if list(sources := given.get("inventory") or ()) != list(constants.DEFAULT_HOST_LIST):
        for source in sources:
            yield from ("-i", _short(source))
    for key, option in _VALUES.items():
        if given.get(key) and given[key] not in _DEFAULTS:
            yield f"{option}={given[key]}"
    yield from (f"{option}={value}" for key, option in _LISTS.items() for value in given.get(key) or ())
    yield from (option for key, option in _SWITCHES.items() if given.get(key))
    for text in given.get("extra_vars") or ():
        yield from ("-e", f"@{_short(text[1:])}") if text.startswith("@") else ()
