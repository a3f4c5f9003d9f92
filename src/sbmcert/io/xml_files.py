"""GraphML and GEXF, from the tree that the standard library parses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from sbmcert.core.runtime import require_memory
from sbmcert.io.parsed_network import Network
from sbmcert.io.source import Source
from sbmcert.io.text import first_line

_NUMERIC = ("int", "integer", "long", "float", "double", "bigdecimal", "biginteger")
_TREE_OVERHEAD = 12


class _Key(NamedTuple):
    name: str
    type: str = "string"
    default: str | None = None

    def value(self, text: str | None) -> Any:
        if text and self.type in _NUMERIC:
            with suppress(ValueError):
                number = float(text)
                return text if abs(number) >= 2**53 and "e" not in text.lower() else number
        if text and self.type == "boolean":
            return text.strip().lower() in ("true", "1")
        return text or None


def _keys(root: Element, space: str, kind: str) -> dict[str | None, _Key]:
    """The attributes that are declared for nodes, or for edges, by their ids."""
    declared = [key for key in root.iter(f"{space}key") if key.get("for", "all") in (kind, "all")]
    for group in root.iterfind(f"{space}graph/{space}attributes"):
        declared += list(group) if group.get("class") == kind else []
    return {
        key.get("id"): _Key(
            key.get("attr.name") or key.get("title") or key.get("id", ""),
            key.get("attr.type") or key.get("type", "string"),
            key.findtext(f"{space}default"),
        )
        for key in declared
    }


def _attributes(root: Element, space: str, kind: str, items: list[Element]) -> dict[str, list[Any]]:
    keys, data, group = _keys(root, space, kind), f"{space}data", f"{space}attvalues"
    columns = {key.name: [key.value(key.default)] * len(items) for key in keys.values()}
    for position, item in enumerate(items):
        for child in item:
            if child.tag == data:
                values = [(child.get("key"), child.text)]
            elif child.tag == group:
                values = [
                    (value.get("for", value.get("id")), value.get("value")) for value in child
                ]
            else:
                continue
            for id, text in values:
                if (key := keys.get(id)) is None:
                    key = keys[id] = _Key(str(id), "double")
                    columns.setdefault(key.name, [None] * len(items))
                columns[key.name][position] = key.value(text)
    own = _Key("label") if kind == "node" else _Key("weight", "double")  # as GEXF has them
    if any(own.name in item.attrib for item in items):
        columns[own.name] = [own.value(item.get(own.name)) for item in items]
    return {name: values for name, values in columns.items() if values.count(None) < len(values)}


def _edges(root: Element, space: str) -> Iterator[tuple[list[Element], list[bool]]]:
    """The edges of the graph and of each that is nested in it, and which of them are arcs."""
    for graph in root.iter(f"{space}graph"):
        default = graph.get("edgedefault") or graph.get("defaultedgetype")
        is_graphml = root.tag.endswith("graphml")
        edges = graph.findall(f"{space}edge") if is_graphml else list(graph.iter(f"{space}edge"))
        field = "directed" if is_graphml else "type"
        yield edges, [edge.get(field, default) in ("directed", "true", "1") for edge in edges]


def parse_xml(source: Source, content: bytes, title: str) -> Network:
    require_memory(_TREE_OVERHEAD * len(content), f"reading {source.name}")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise source.error(None, f"this is not valid {title}: {first_line(error)}") from None
    space = root.tag[: root.tag.find("}") + 1]
    graphs = len(root.findall(f"{space}graph"))
    if root.tag != space + title.lower() or not graphs:
        raise source.error(None, f"this is not valid {title}: no <graph> is in <{title.lower()}>")
    if graphs > 1:
        raise source.error(None, "it holds more than one graph; save the one you want by itself")
    for tag in ("hyperedge", "locator"):
        if next(root.iter(space + tag), None) is not None:
            raise source.error(None, f"a <{tag}> cannot be read; replace it by plain edges")
    nodes, edges, is_arc = list(root.iter(f"{space}node")), [], []
    for more, directions in _edges(root, space):
        edges += more
        is_arc += directions
    ids = [node.get("id") for node in nodes]
    index = dict(zip(ids, range(len(ids)), strict=True))
    if len(index) < len(ids) or None in index:
        raise source.error(None, "every vertex needs an id of its own")
    sources, targets = (
        np.array([index.setdefault(edge.get(end), len(index)) for edge in edges], dtype=np.int32)
        for end in ("source", "target")
    )
    if None in index or len(edges) != sum(1 for _ in root.iter(f"{space}edge")):
        raise source.error(None, "every edge needs a source and a target, and to be in a <graph>")
    nodes += [Element("node")] * (len(index) - len(nodes))  # those that only edges name
    vertices = _attributes(root, space, "node", nodes) | {"id": list(index)}
    columns = _attributes(root, space, "edge", edges)
    return Network(vertices, sources, targets, columns, np.array(is_arc, dtype=bool))
