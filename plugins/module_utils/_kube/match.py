"""Which Node an identifier means: exactly one, or an error.

The rungs in `NodeIndex._rungs` run from the strongest evidence to the weakest. The first with a hit decides,
and later ones may only narrow several hits.
"""

from __future__ import annotations

import heapq
import ipaddress
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypedDict

from .._core.errors import NodenameError, shown
from .._core.names import normalise, split_hostname, split_names
from .._core.provider_id import is_instance_id, parse_provider_id
from .nodes import Node

MAX_IDENTIFIER_LENGTH = 1024
LISTED = 8
KEYS = ("instance_id", "names", "addresses", "exact_name")

_NAME_LIKE = re.compile(r"[\w.-]+")
# Also covers a mistyped address and names such as 10.0.0.5.example.com, whose first label identifies nothing.
_STARTS_LIKE_ADDRESS = re.compile(r"\d+\.\d+(\.|$)|.*:")


class NoMatch(NodenameError):
    """No rung had a hit."""


class Match(TypedDict):
    name: str
    matched_by: str
    hostname_label: str | None


class _Query(NamedTuple):
    """What an identifier says about a machine, normalised."""

    instance_id: str | None = None
    provider_id: str | None = None
    names: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    exact_name: str | None = None


class _Table:
    """Node names by key."""

    def __init__(self) -> None:
        self._names: dict[str, set[str]] = {}

    def add(self, name: str, *keys: str | None) -> None:
        for key in filter(None, keys):
            self._names.setdefault(key, set()).add(name)

    def find(self, *keys: str | None) -> set[str]:
        return {name for key in filter(None, keys) for name in self._names.get(key, ())}


class NodeIndex:
    """Nodes, indexed once so that each identifier costs a few look-ups."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.by_name: dict[str, Node] = {}
        self._instance_ids = _Table()
        self._provider_ids = _Table()
        self._named_ids = _Table()
        self._names = _Table()
        self._addresses = _Table()
        self._aliases = _Table()
        self._prefixes = _Table()
        for node in nodes:
            if node["name"]:
                self._add(node)
        self._seen = f"Nodes seen: {_listed(self.by_name) or 'none'}."

    def match(self, identifier: object) -> Match:
        """The one Node that a string, or a mapping with some of `KEYS`, means."""
        if isinstance(identifier, Mapping):
            query = _from_mapping(identifier)
        else:
            text = _text(identifier)
            query = _from_text(text)
            self._refuse_list(text)
        matched_by, hits = self._climb(query)
        if not hits:
            raise NoMatch(
                f"No Node matches {_describe(query)}. {self._seen} "
                "Check that this is the right cluster and that the machine has joined it, or give the Node's name."
            )
        if len(hits) > 1:
            raise NodenameError(
                f"{len(hits)} Nodes match {_describe(query)} by {matched_by}: {_listed(hits)}. "
                "Give the whole name of the one you mean, or delete those that are stale."
            )
        node = self.by_name[hits.pop()]
        _refuse_other_instance(query, node, matched_by)
        return Match(name=node["name"], matched_by=matched_by, hostname_label=node["hostname_label"])

    def _add(self, node: Node) -> None:
        name = node["name"]
        if self.by_name.setdefault(name, node) != node:
            raise NodenameError(f"Two different Nodes are named {shown(name)}. Give the Nodes of one cluster only.")
        plain = normalise(name)
        aliases = [*node["aliases"], node["hostname_label"] or ""]
        self._instance_ids.add(name, node["instance_id"])
        self._provider_ids.add(name, node["provider_id"].strip().lower())
        self._named_ids.add(name, _named_instance(plain))
        self._names.add(name, plain)
        self._addresses.add(name, *map(_address, node["addresses"]))
        self._aliases.add(name, *map(normalise, aliases))
        self._prefixes.add(name, *_prefixes(plain))

    def _refuse_list(self, text: str) -> None:
        """Read as a hostname and its domains, a list of machines would silently mean only the first."""
        first, *others = split_names(text)
        for word in others:
            same_host = word.partition(".")[0] == first.partition(".")[0]
            if _address(word) or (not same_host and (_named_instance(word) or self._prefixes.find(word))):
                raise NodenameError(f"{shown(text)} names several machines. Give each as an identifier of its own.")

    def _rungs(self, query: _Query) -> Iterator[tuple[str, set[str]]]:
        if query.exact_name:
            yield "name", self._names.find(query.exact_name)
            return
        yield "provider_id", self._instance_ids.find(query.instance_id) | self._provider_ids.find(query.provider_id)
        yield "instance_id", self._named_ids.find(query.instance_id)
        yield "name", self._names.find(*query.names)
        yield "address", self._addresses.find(*query.addresses)
        yield "alias", self._aliases.find(*query.names)
        prefixes = [_prefixes(name) for name in query.names if _prefixes(name)]
        longer = self._prefixes.find(*(own[-1] for own in prefixes))
        shorter = self._names.find(*(prefix for own in prefixes for prefix in own))
        yield "prefix", longer | shorter
        yield "short_name", self._prefixes.find(*(own[0] for own in prefixes))

    def _climb(self, query: _Query) -> tuple[str, set[str]]:
        matched_by = ""
        hits: set[str] = set()
        for rung, found in self._rungs(query):
            if hits:
                hits = hits & found or hits
            else:
                matched_by, hits = rung, found
            if len(hits) == 1:
                break
        return matched_by, hits


def _refuse_other_instance(query: _Query, node: Node, matched_by: str) -> None:
    """Addresses, and the names made from them, pass from one machine to the next. Instance ids do not."""
    owner = node["instance_id"] or ("Fargate" if node["fargate"] else _named_instance(normalise(node["name"])))
    if query.instance_id and owner and owner != query.instance_id:
        raise NodenameError(
            f"Node {shown(node['name'])} matches {_describe(query)} by {matched_by}, but belongs to {owner}, "
            f"not to {query.instance_id}. Check the instance id; if that machine is gone, delete its stale Node."
        )


def _from_text(text: str) -> _Query:
    if not split_names(text):
        raise NodenameError("A Node identifier is empty. Give a name, instance id, providerID or IP address.")
    if "://" in text or text.lower().startswith("aws:"):
        return _Query(instance_id=parse_provider_id(text.lower())["instance_id"], provider_id=text.lower())
    # Some providers write ids without a scheme. One that could be a name must not outrank the Node of that name.
    return _from_names([text], [], None)._replace(provider_id=None if _NAME_LIKE.fullmatch(text) else text.lower())


def _from_mapping(identifier: Mapping[Any, Any]) -> _Query:
    unknown = [str(key) for key in identifier if key not in KEYS]
    if unknown:
        raise NodenameError(f"A Node identifier has unknown keys: {_listed(unknown)}. Use {', '.join(KEYS)}.")
    instance_id = _text(identifier.get("instance_id")).lower() or None
    if instance_id and not is_instance_id(instance_id):
        raise NodenameError(f"{shown(instance_id)} is not an instance id. Give one like i-0123456789abcdef0.")
    exact_name = normalise(_text(identifier.get("exact_name")))
    if exact_name:
        return _Query(instance_id=instance_id, exact_name=exact_name)
    query = _from_names(_texts(identifier.get("names")), _texts(identifier.get("addresses")), instance_id)
    if not any(query):
        raise NodenameError(f"A Node identifier is empty. Set at least one of {', '.join(KEYS)}.")
    return query


def _from_names(raw_names: list[str], raw_addresses: list[str], instance_id: str | None) -> _Query:
    for raw in raw_addresses:
        if not _address(raw):
            raise NodenameError(f"{shown(raw)} is not an IP address. Correct it, or list it under names.")
    names = tuple(dict.fromkeys(name for raw in raw_names for name in _spellings(raw)))
    addresses = tuple(dict.fromkeys(filter(None, map(_address, [*raw_addresses, *names]))))
    if not instance_id:
        named = set(filter(None, map(_named_instance, names)))
        if len(named) > 1:
            raise NodenameError(f"One identifier names several instances: {_listed(named)}. Give each separately.")
        instance_id = next(iter(named), None)
    return _Query(instance_id=instance_id, names=names, addresses=addresses)


def _spellings(raw: str) -> list[str]:
    """A multi-domain hostname has one name for each domain. Other text need not be a valid name to be looked up."""
    words = split_names(raw)
    return list(split_hostname(raw)["names"]) if len(words) > 1 else words


def _text(value: object) -> str:
    if value is None:
        return ""
    # YAML reads an all-digit name as an integer.
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise NodenameError(f"{shown(value)} cannot identify a Node. Give one quoted name, id or address.")
    text = str(value).strip()
    if len(text) > MAX_IDENTIFIER_LENGTH:
        raise NodenameError(f"{shown(text)} is too long to identify a Node. The limit is {MAX_IDENTIFIER_LENGTH}.")
    return text


def _texts(value: object) -> list[str]:
    return list(filter(None, map(_text, value if isinstance(value, (list, tuple)) else [value])))


def _address(text: str) -> str | None:
    """The one spelling of an IP address, or None for anything else."""
    if not _STARTS_LIKE_ADDRESS.match(text):
        return None
    try:
        address = ipaddress.ip_address(text.strip("[]").partition("%")[0])
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def _prefixes(name: str) -> list[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`. An address has none."""
    if _STARTS_LIKE_ADDRESS.match(name):
        return []
    labels = name.split(".")
    return [".".join(labels[: end + 1]) for end in range(len(labels))]


def _named_instance(name: str) -> str | None:
    label = name.partition(".")[0]
    return label if is_instance_id(label) else None


def _describe(query: _Query) -> str:
    if query.exact_name:
        return f"the exact name {shown(query.exact_name)}"
    if not query.names and query.provider_id:
        return shown(query.provider_id)
    return _listed(set(filter(None, [query.instance_id, *query.names, *query.addresses])))


def _listed(values: Collection[str]) -> str:
    text = ", ".join(map(shown, heapq.nsmallest(LISTED, values)))
    return text if len(values) <= LISTED else f"{text} and {len(values) - LISTED} more"
