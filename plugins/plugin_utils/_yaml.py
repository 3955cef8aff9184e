"""Read the YAML and JSON files of Kubernetes programs, and change one value while the other lines stay."""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import re
from typing import Any, Iterator, Sequence

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ..module_utils._errors import NodenameError
from ..module_utils._flags import splice

# Every scalar stays text, so that an all-digit name is a name.
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)(--)?[A-Za-z/][\w./:@=-]*\w|\d+(\.\d+){3}")


def _clean(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n")


@functools.lru_cache(maxsize=256)
def documents(text: str, source: str) -> list[dict[str, Any]]:
    """The documents that are not empty. Callers must not change them."""
    text = _clean(text)
    if text.lstrip().startswith("{"):  # JSON may be indented with tabs, and YAML may not
        text = text.replace("\t", " ")
    try:
        found = [each for each in yaml.load_all(text, _FAST_LOADER) if each]
    except (yaml.YAMLError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 1}" if mark else ""
        raise NodenameError(f"{source} is not valid YAML or JSON{where}. Mend the file.") from None
    if not all(isinstance(each, dict) for each in found):
        raise NodenameError(f"{source} does not hold a mapping of settings. Mend the file.")
    return found


def document(text: str, source: str) -> dict[str, Any]:
    return next(iter(documents(text, source)), {})


def dig(data: Any, *path: str | int) -> Any:
    """The value at `path`, or None if it is absent or null."""
    for key in path:
        keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
        data = data[key] if key in keys else None
    return None if data in ("", "~", "null") else data


def _scalar(value: str) -> str:
    return value if _PLAIN.fullmatch(value) else json.dumps(value)


def _end(text: str, node: Node) -> int:
    """Where a node's own text ends. The marks of blocks include the comments or line breaks after them."""
    if isinstance(node, ScalarNode):
        return len(text[: node.end_mark.index].rstrip())
    if isinstance(node, (MappingNode, SequenceNode)) and not node.flow_style:
        return _end(text, node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _line_end(text: str, node: Node) -> int:
    return text.index("\n", _end(text, node))


def _render(value: str | list[str], flow: bool, indent: int) -> str:
    if flow or value == []:
        return f" {json.dumps(value)}"
    if isinstance(value, str):
        return f" {_scalar(value)}"
    return "".join(f"\n{' ' * indent}- {_scalar(item)}" for item in value)


def _children(node: Node, key: str | int) -> Iterator[tuple[Node, Node]]:
    if isinstance(node, MappingNode):
        yield from ((name, value) for name, value in node.value if name.value == key)
    elif isinstance(node, SequenceNode) and isinstance(key, int):
        yield node, node.value[key]


def _item_changes(text: str, old: SequenceNode, values: list[str]) -> Iterator[tuple[int, int, str]]:
    """Item by item, so that the comments between them stay."""
    end = _line_end(text, old)
    for item, value in itertools.zip_longest(old.value, values):
        if item is None:
            yield end, end, _render([value], False, old.start_mark.column)
        elif value is None:
            yield text.rindex("\n", 0, item.start_mark.index), _line_end(text, item), ""
        elif item.value != value:
            yield len(text[: item.start_mark.index].rstrip(" \t")), _end(text, item), _render(value, False, 0)


def _changes(text: str, parent: MappingNode, key: str, value: str | list[str]) -> Iterator[tuple[int, int, str]]:
    flow = bool(parent.flow_style)
    existing = list(_children(parent, key))
    for name, old in existing:
        listed = isinstance(old, SequenceNode) and bool(old.value)
        if isinstance(old, SequenceNode) and not old.flow_style and isinstance(value, list) and value:
            yield from _item_changes(text, old, value)
        else:
            start = text.index(":", name.end_mark.index) + 1
            yield start, _end(text, old), _render(value, flow or listed, name.start_mark.column)
    if existing:
        return
    if not parent.value:
        end = _end(text, parent) - 1
        yield end, end, f"{json.dumps(key)}:{_render(value, True, 0)}"
        return
    first, last = parent.value[0][0].start_mark, parent.value[-1][1]
    if flow:
        gap = " " if first.line == parent.start_mark.line else "\n" + text[first.index - first.column : first.index]
        yield _end(text, last), _end(text, last), f",{gap}{json.dumps(key)}:{_render(value, True, 0)}"
    else:
        end = _line_end(text, last)
        yield end, end, f"\n{' ' * first.column}{key}:{_render(value, False, first.column)}"


def put(text: str, source: str, path: Sequence[str | int], value: str | list[str], index: int = 0) -> str:
    """Set the value at `path` in the document `index` of `documents`. All but the last key must exist."""
    before = documents(text, source)
    if before and (dig(before[index], *path) or "") == value:
        return text
    text = _clean(text)
    text += "" if text.endswith("\n") else "\n"
    with contextlib.suppress(yaml.YAMLError, NodenameError, ValueError, IndexError, TypeError):
        # This parser counts positions in characters, but takes no tab for a blank.
        nodes = yaml.compose_all(text.replace("\t", " "), yaml.BaseLoader)
        roots = [root for root in nodes if isinstance(root, MappingNode)]
        parent: Any = ([root for root in roots if root.value] or roots)[index]
        expected = json.loads(json.dumps(before or [{}]))
        holder = expected[index]
        for key in path[:-1]:
            parent, holder = list(_children(parent, key))[-1][1], holder[key]
        holder[path[-1]] = value
        edited = splice(text, _changes(text, parent, str(path[-1]), value))
        if documents(edited, source) == expected:
            return edited
    raise NodenameError(f"cannot set {path[-1]} in {source} without disturbing the rest. Set it to {value} by hand.")


class _Dumper(yaml.SafeDumper):
    """Quotes all that Go's parser might not read as text, such as 1e3 or y."""

    def represent_str(self, data: str) -> ScalarNode:
        plain = _PLAIN.fullmatch(data) or re.fullmatch(r"[a-z]\w+", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else '"')

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def dump(*data: object) -> str:
    return yaml.dump_all(data, Dumper=_Dumper, sort_keys=False, width=1_000_000)
