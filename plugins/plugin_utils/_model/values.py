"""Turn what users type into settings. Each parser's error completes the sentence "<variable> is <value>, ..."."""

from __future__ import annotations

import json
import posixpath
import re
from typing import Any, Callable

import yaml

from ...module_utils._core.errors import NodenameError

MAX_TEXT_LENGTH = 4096
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def plain(value: object) -> Any:
    """The same data in Python's own types. Ansible's are subclasses, which YAML writers refuse."""
    return json.loads(json.dumps(value, default=str))


def text(value: object) -> str:
    if value is None or isinstance(value, (bool, float, list, dict)):
        raise NodenameError("which is not text. Give one string, in quotes")
    if len(str(value)) > MAX_TEXT_LENGTH:
        raise NodenameError(f"which is past the limit of {MAX_TEXT_LENGTH} characters")
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", str(value).strip(), flags=re.DOTALL).strip()


def matching(pattern: str, expected: str, lower: bool = False) -> Callable[[object], str]:
    def parse(value: object) -> str:
        word = text(value).lower() if lower else text(value)
        if not re.fullmatch(pattern, word, re.ASCII):
            raise NodenameError(f"but must be {expected}")
        return word

    return parse


def keyword(value: object) -> str:
    return str(value).strip().strip("'\"").lower().replace("-", "_")


def choice(*choices: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if keyword(value) not in choices:
            raise NodenameError(f"but must be one of: {', '.join(choices)}")
        return keyword(value)

    return parse


def boolean(value: object) -> bool:
    word = str(value).strip().strip("'\"").lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise NodenameError("but must be true or false")
    return word in ("true", "yes", "on", "1")


def integer(value: object) -> int:
    return int(matching(r"-1|\d{1,6}", "a whole number")(value))


def count(value: object) -> int:
    return int(matching(r"\d{1,6}", "a whole number, 0 or more")(value))


def number_or_percentage(value: object) -> str:
    return matching(r"\d{1,6}|(100|\d\d?) ?%", "a number or a percentage, such as 5 or 20%")(value).replace(" ", "")


def allowed(limit: str, nodes: int) -> int:
    """How many of the Nodes a number or a percentage stands for."""
    return max(1, nodes * int(limit[:-1]) // 100) if limit.endswith("%") else int(limit)


def seconds(value: object) -> int:
    duration = matching(r"\d{1,6}|(\d{1,6} ?[dhms] ?)+", "a duration such as 90, 360s or 5m", lower=True)(value)
    return sum(int(number) * _UNITS[unit] for number, unit in re.findall(r"(\d+) ?([dhms]?)", duration))


def words(value: object) -> list[str]:
    """A list, or text with commas or spaces between its items."""
    items = value if isinstance(value, list) else [value]
    return [word for item in items for word in re.findall(r"""[^\s,;\[\]"']+""", text(item))]


def texts(value: object) -> list[str]:
    """A list, or text with commas between items that may hold spaces."""
    items = value if isinstance(value, list) else text(value).split(",")
    return list(filter(None, map(text, items)))


def arguments(value: object) -> list[str]:
    """A list, or flags with spaces or commas between. Each comes out as one word, as in --flag=a,b."""
    items = value if isinstance(value, list) else re.split(r"[\s,]+(?=-)", text(value).strip(","))
    flags = (re.fullmatch(r"(-[\w-]+)(?:=|[\s,]+)(.*)", item, re.DOTALL) or item for item in texts(items))
    return [flag if isinstance(flag, str) else f"{flag[1]}={text(flag[2])}" for flag in flags]


def batch_sizes(value: object) -> list[str]:
    """As Ansible's `serial` takes them."""
    parse = matching(r"-1|\d{1,6}|\d{1,3}%", "a number of hosts or a percentage, or a list of those")
    return [parse(word) for word in words(re.sub(r" +%", "%", value) if isinstance(value, str) else value)]


def path(value: object) -> str:
    word = text(value)
    if not word.startswith("/") or re.search(r"[\x00-\x1f]", word):
        raise NodenameError("but must be an absolute path")
    return "/" + posixpath.normpath(word).lstrip("/")


def root(value: object) -> str:
    # The roles escalate by a plain comparison with "/", so no other spelling may mean the real root.
    if path(value) == "/" and str(value).strip() != "/":
        raise NodenameError("which is the real root. Write it as /")
    return path(value)


def program_folder(value: object) -> str:
    return path(matching(r"/[\w./+-]*", "an absolute path of letters, digits and ./_+-")(value))


def version(value: object) -> str:
    if isinstance(value, float):
        raise NodenameError("which YAML read as a number, so that 1.30 is 1.3. Give all three parts, such as 1.34.3")
    return "v" + matching(r"v?1\.\d{1,3}\.\d{1,3}", "a full version such as 1.34.3", lower=True)(value).lstrip("v")


def endpoint(value: object) -> str:
    found = re.fullmatch(r"(?:https://)?(\[[0-9a-f:.]+\]|[a-z0-9][a-z0-9.-]*)(?::([0-9]+))?/?", text(value).lower())
    if not found or not 0 < int(found[2] or 1) < 65536:
        raise NodenameError("but must be HOST or HOST:PORT, with an IPv6 address in brackets")
    return f"{found[1].rstrip('.')}:{int(found[2] or 6443)}"


def url(value: object) -> str:
    return matching(r"(https?|file)://[\w.~:/@%+\[\]-]+", "a URL without spaces or quotes")(value).rstrip("/")


def hashes(value: object) -> list[str]:
    parse = matching(r"(sha256:)?[0-9a-f]{64}", "sha256: and 64 hex digits", lower=True)
    return [f"sha256:{parse(word)[-64:]}" for word in words(value)]


def taint(value: object) -> str:
    """As `key=value:Effect`."""
    found = re.fullmatch(r"([A-Za-z0-9][\w./-]*)(?:=([\w.-]*))?(?::(\w+))?", text(value), re.ASCII)
    effects = {effect.lower(): effect for effect in ("NoSchedule", "PreferNoSchedule", "NoExecute")}
    if not found or (found[3] or "noschedule").lower() not in effects:
        raise NodenameError("but must be KEY[=VALUE][:EFFECT], such as maintenance=true:NoSchedule")
    return f"{found[1]}={found[2] or ''}:{effects[(found[3] or 'noschedule').lower()]}"


def selector(value: object) -> str:
    """A label selector, which the API would refuse only once the drain has begun."""
    key, word = r"[A-Za-z0-9][\w./-]*", r"[\w.-]*"
    term = rf" *(?:! *{key}|{key}(?: *(?:==?|!=|[<>]) *{word}| +(?:not)?in *\([\w., -]*\))?) *"
    return matching(rf"{term}(?:,{term})*", "a label selector such as app!=db or tier in (a,b)")(value)


def mapping(value: object) -> dict[str, Any]:
    try:
        parsed = plain(yaml.safe_load(value)) if isinstance(value, str) else value
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise NodenameError("but must be a mapping")
    return parsed
