"""Pajek files. igraph stops at a blank line or a section that it does not know, and reads only one
section of arcs, so it is handed one section at a time and its edges are counted."""

from __future__ import annotations

import re

import numpy as np

from sbmcert.io.parsed_network import Network, parse_with_igraph
from sbmcert.io.source import Source
from sbmcert.io.text import shown

_SECTION = re.compile(rb"\n[ \t]*\*(\w*)(.*)")
_NOT_A_ROW = re.compile(rb"\n(?![0-9])[ \t]*+(?:[%#].*)?(?=\n)")
_TIME_MARK = re.compile(rb'("[^"\n]*")|\[[-\d*, ]*\]')
_LONE_NUMBER = re.compile(rb'(\n[ \t]*\d+[ \t]+(?:"[^"\n]*"|\S+))[ \t]+[-+.\deE]+[ \t]*(?=\n)')
_EDGE_SECTIONS = (b"edges", b"arcs", b"links", b"edgeslist", b"arcslist", b"matrix")
_VALUE_SECTIONS = (b"partition", b"vector", b"permutation", b"cluster")


def _parse(source: Source, line: int, heading: bytes, rows: bytes) -> Network:
    """Comments are put in front, so that igraph's messages give the file's own lines."""
    padding = b"%\n" * (line - 1 - heading.count(b"\n"))
    network = parse_with_igraph(source, padding + heading + rows + b"\n", "pajek")
    if network.warnings:
        raise source.error(None, f"this is not valid Pajek: {network.warnings[0]}")
    return network


def _edges(source: Source, line: int, sizes: list[int], kind: bytes, rows: bytes) -> Network:
    kind = b"edges" if kind == b"links" else kind
    heading = b"*vertices %b\n*%b" % (b" ".join(b"%d" % size for size in sizes), kind)
    part = _parse(source, line, heading, rows)
    found, expected = len(part.sources), rows.count(b"\n") - rows.count(b"\n%")
    if kind.endswith(b"list"):
        expected = len(rows.replace(b"\n%", b"").split()) - expected
    elif kind == b"matrix":
        found = len(rows.replace(b"\n%", b"").split())
        expected = sizes[1] * (sizes[0] - sizes[1]) if sizes[1:] else sizes[0] ** 2
        entries = list(zip(part.sources, part.targets, part.edges.get("weight", ()), strict=True))
        if found == expected and {(j, i, weight) for i, j, weight in entries} == set(entries):
            kept = part.sources <= part.targets
            part.sources, part.targets = part.sources[kept], part.targets[kept]
            part.edges = {"weight": [weight for i, j, weight in entries if i <= j]}
            part.is_arc = np.zeros(len(part.sources), dtype=bool)
    if found != expected:
        raise source.error(
            line, f"this section needs {expected:,} entries, and {found:,} were read"
        )
    return part


def parse_pajek(source: Source) -> Network:
    content = source.whole(text=True)
    text = b"\n" + content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    text = _NOT_A_ROW.sub(b"\n%", _TIME_MARK.sub(rb"\1", text) if b"[" in text else text)
    above, *pieces = _SECTION.split(text[:-1])
    if above.replace(b"\n%", b""):
        raise source.error(None, "this is not valid Pajek: it must start with *Vertices")
    line, parts, vertices, attribute = above.count(b"\n") + 1, [], {}, None
    sizes: list[int] = []
    for name, rest, rows in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        kind = name.lower()
        if kind in _VALUE_SECTIONS:
            attribute = (rest.strip() or name).decode()
        elif kind == b"vertices" and attribute and sizes:
            values = rows.replace(b"\n%", b"").decode().split()
            if len(values) == sizes[0]:
                vertices[attribute] = [int(v) if v.isdecimal() else v for v in values]
            attribute = None
        elif kind in (b"vertices", b"network") and sizes:
            raise source.error(line, "a second network starts; save the one you want by itself")
        elif kind == b"vertices":
            listed = rows.count(b"\n") - rows.count(b"\n%")
            counts = rest.partition(b"%")[0].split() or [b"%d" % listed]
            heading = b"*vertices " + b" ".join(counts)
            # Infomap gives a weight where Pajek has two coordinates.
            parts.append(_parse(source, line, heading, _LONE_NUMBER.sub(rb"\1", rows)))
            sizes, vertices = [int(float(count)) for count in counts], parts[0].vertices
        elif kind in _EDGE_SECTIONS and sizes:
            parts.append(_edges(source, line, sizes, kind, rows))
        elif kind != b"network" or rows.replace(b"\n%", b""):
            cause = "is not understood" if sizes else "comes before *Vertices"
            section = shown(f"*{name.decode()}")
            raise source.error(line, f"the section {section} {cause}; mend it, or remove it")
        line += rows.count(b"\n") + 1
    if not parts:
        raise source.error(None, "this is not valid Pajek: there is no *Vertices")
    edges = {
        key: [value for p in parts for value in p.edges.get(key, [None] * len(p.sources))]
        for key in dict.fromkeys(key for part in parts for key in part.edges)
    }
    sources, targets, is_arc = (
        np.concatenate([getattr(part, field) for part in parts])
        for field in ("sources", "targets", "is_arc")
    )
    return Network(vertices, sources, targets, edges, is_arc, rounded_from=content)
