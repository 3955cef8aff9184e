"""Read the YAML and JSON files of Kubernetes programs, and change one value while the other lines stay."""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import re
from typing import Any, Dict, Iterator, Sequence

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ...module_utils._core.command_line import splice
from ...module_utils._core.errors import NodenameError, shown

# Every scalar stays text, so that an all-digit name is a name.
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)(--)?[A-Za-z/][\w./:@=-]*\w|\d+(\.\d+){3}")
_COMMENT_AFTER = re.compile(r"[ \t]*(,?)[ \t]*#.*")
_COMMA = re.compile(r"(?:\s*,)?[ \t]*")


# A YAML or JSON mapping, of whatever shape its author gave it.
Document = Dict[str, Any]


def _clean(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n")


@functools.lru_cache(maxsize=256)
def documents(text: str, source: str) -> list[Document]:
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
        raise NodenameError(f"{source} is not valid YAML or JSON{where}. Fix the file.") from None
    if not all(isinstance(each, dict) for each in found):
        roots = (root for root in yaml.compose_all(text, _FAST_LOADER) if root.value)
        line = next(root.start_mark.line + 1 for root in roots if not isinstance(root, MappingNode))
        raise NodenameError(f"{source} does not hold a mapping of settings on line {line}. Fix the file.")
    return found


def indexes_of(found: Sequence[Document], kind: str) -> list[int]:
    """The documents of this kind, or else the first that names none."""
    kinds = [dig(each, "kind") for each in found]
    unnamed = [kinds.index(None)] if None in kinds else []
    return [index for index, each in enumerate(kinds) if each == kind] or unnamed


def document(text: str, source: str, kind: str = "") -> Document:
    """The first document, or the first of this `kind`."""
    found = documents(text, source)
    return next(iter([found[index] for index in indexes_of(found, kind)] if kind else found), {})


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


def _comments(text: str) -> list[re.Match[str]]:
    scalars = []
    for token in yaml.scan(text.replace("\t", " "), yaml.BaseLoader):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            # The first line of a block scalar holds no text, but may hold a comment.
            scalars.append((text.index("\n", start) if token.style in ("|", ">") else start, end))
    blanked = splice(text, ((start, end, re.sub(".", " ", text[start:end])) for start, end in scalars))
    return list(re.finditer("#.*", blanked))


def _comments_within(text: str, start: int, end: int) -> list[str]:
    if "#" not in text[start:end]:
        return []
    return [comment.group() for comment in _comments(text) if start <= comment.start() < end]


def _keeping_comments(text: str, changes: list[tuple[int, int, str]]) -> Iterator[tuple[int, int, str]]:
    """The comments inside a value that is replaced move above it."""
    done = 0
    for start, end, new in changes:
        above = max(done, text.rfind("\n", 0, start) + 1)
        indent = re.split(r"[^ ]", text[above:start])[0]
        lost = _comments_within(text, start, end)
        yield above, above, "".join(f"{indent}{comment}\n" for comment in lost)
        yield start, end, new
        done = end


def _flow_append(text: str, last: Node, entries: list[str], gap: str, indent: int) -> Iterator[tuple[int, int, str]]:
    """A comment after the `last` entry stays with that entry."""
    end = _end(text, last)
    comment = _COMMENT_AFTER.match(text, end)
    if not comment:
        yield end, end, "".join(f",{gap}{entry}" for entry in entries)
        return
    yield end, end, "" if comment[1] else ","
    yield comment.end(), comment.end(), ",".join(f"\n{' ' * indent}{entry}" for entry in entries) + comment[1]


def _removal(text: str, item: Node, flow: bool) -> tuple[int, int, str]:
    start, end = item.start_mark.index, _end(text, item)
    if flow:
        comma = _COMMA.match(text, end)
        return start, comma.end() if comma else end, ""
    if comment := _COMMENT_AFTER.match(text, end):
        return text.rindex("-", 0, start), text.index("#", comment.start()), ""
    return text.rindex("\n", 0, start), _line_end(text, item), ""


def _item_changes(text: str, old: SequenceNode, values: list[str]) -> Iterator[tuple[int, int, str]]:
    """Item by item, so that the comments between them stay. Items that both lists end with are not touched."""
    items, values, flow = list(old.value), list(values), bool(old.flow_style)
    while len(items) > 1 and values and items[-1].value == values[-1]:
        del items[-1], values[-1]
    for item, value in itertools.zip_longest(items, values[: len(items)]):
        if value is None:
            yield _removal(text, item, flow)
        elif item.value != value and flow:
            yield item.start_mark.index, _end(text, item), json.dumps(value)
        elif item.value != value:
            yield len(text[: item.start_mark.index].rstrip(" \t")), _end(text, item), _render(value, False, 0)
    added, last = values[len(items) :], items[-1]
    if added and flow:
        yield from _flow_append(text, last, [json.dumps(value) for value in added], " ", last.start_mark.column)
    elif added:
        yield _line_end(text, last), _line_end(text, last), _render(added, False, old.start_mark.column)


def _goes_by_item(text: str, old: SequenceNode) -> bool:
    """A flow list without comments is written anew."""
    return bool(old.value and (not old.flow_style or _comments_within(text, old.start_mark.index, old.end_mark.index)))


def _changes(text: str, parent: MappingNode, key: str, value: str | list[str]) -> Iterator[tuple[int, int, str]]:
    flow = bool(parent.flow_style)
    existing = list(_children(parent, key))
    for name, old in existing:
        listed = isinstance(old, SequenceNode) and bool(old.value)
        if isinstance(old, SequenceNode) and isinstance(value, list) and value and _goes_by_item(text, old):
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
        yield from _flow_append(text, last, [f"{json.dumps(key)}:{_render(value, True, 0)}"], gap, first.column)
    else:
        end = _line_end(text, last)
        yield end, end, f"\n{' ' * first.column}{key}:{_render(value, False, first.column)}"


def _root(text: str, index: int) -> Node:
    # This parser counts positions in characters, but takes no tab for a blank.
    nodes = yaml.compose_all(text.replace("\t", " "), yaml.BaseLoader)
    roots = [root for root in nodes if isinstance(root, MappingNode)]
    return ([root for root in roots if root.value] or roots)[index]


def line_of(text: str, path: Sequence[str | int], index: int = 0) -> int:
    """The line of the key at `path` in the document `index`, or of the nearest one above it that exists."""
    line = 0
    with contextlib.suppress(yaml.YAMLError, IndexError):
        node = _root(_clean(text), index)
        line = node.start_mark.line
        for key in path:
            name, node = list(_children(node, key))[-1]
            line = (node if isinstance(key, int) else name).start_mark.line
    return int(line) + 1


def put(text: str, source: str, path: Sequence[str | int], value: str | list[str], index: int = 0) -> str:
    """Set the value at `path` in the document `index` of `documents`. All but the last key must exist."""
    before = documents(text, source)
    if before and (dig(before[index], *path) or "") == value:
        return text
    text = _clean(text)
    text += "" if text.endswith("\n") else "\n"
    with contextlib.suppress(yaml.YAMLError, NodenameError, ValueError, IndexError, TypeError):
        parent: Any = _root(text, index)
        expected = json.loads(json.dumps(before or [{}]))
        holder = expected[index]
        for key in path[:-1]:
            parent, holder = list(_children(parent, key))[-1][1], holder[key]
        holder[path[-1]] = value
        edited = splice(text, _keeping_comments(text, list(_changes(text, parent, str(path[-1]), value))))
        if documents(edited, source) == expected:
            return edited
    line = line_of(text, path, index)
    raise NodenameError(
        f"cannot set {path[-1]} in {source}, on line {line}, without disturbing the rest. Set it to {value} by hand."
    )


def put_setting(text: str, source: str, kind: str, key: str, value: str | list[str]) -> str:
    """Set `key` in the first document of this kind, and in any later one that has it."""
    found = documents(text, source)
    indexes = indexes_of(found or [{}], kind)
    if not indexes:
        line = line_of(text, ["kind"])
        raise NodenameError(
            f"cannot set {key} in {source}: it holds no {kind}, and line {line} "
            f"has the kind {shown(found[0]['kind'])}. Correct the kind, or add a {kind} to the file."
        )
    for index in indexes:
        if index == indexes[0] or key in found[index]:
            text = put(text, source, [key], value, index)
    return text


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
