"""Text whose rows say what they are: DIMACS, qbsolv's QUBO and Cytoscape's SIF."""

from __future__ import annotations

import re

import numpy as np

from sbmcert.core.graph import Graph
from sbmcert.io.assemble import Edges
from sbmcert.io.columns import EdgeColumns
from sbmcert.io.edge_rows import number_vertices, read_rows
from sbmcert.io.ids import rank_texts
from sbmcert.io.options import ReadOptions
from sbmcert.io.source import Source
from sbmcert.io.table import Table
from sbmcert.io.text import counted

_PROBLEM_LINES = {"dimacs": "p edge VERTICES EDGES", "qubo": "p qubo 0 MOST DIAGONALS COUPLERS"}


def read_dimacs(source: Source, format: str, options: ReadOptions) -> Graph:
    """`c` lines are comments, and one `p` line gives the counts, in qbsolv's files too."""

    def untagged(text: bytes) -> bytes:
        text = re.sub(
            rb"\n[ \t]*c.*", b"\n", b"\n" + text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        )
        return text.replace(b"\ne ", b"\n").replace(b"\ne\t", b"\n")[1:]

    table = Table(source, " ", rewrite=untagged)
    (line, cells), form = table.rows[0], _PROBLEM_LINES[format]
    counts = [int(cell) for cell in cells[2:] if re.fullmatch("[0-9]{1,30}", cell)]
    is_qubo = format == "qubo"
    if cells[0] != "p" or len(cells) != len(form.split()) or len(counts) < 2 + is_qubo:
        raise source.error(line, f"this should be '{form}'")
    weighted = is_qubo or any(row.filled > 2 for row in table.rows[1:])
    for row in table.rows[1:]:
        if row.filled > 3 or not row.cells[0].isdigit():
            raise source.error(row.line, "this is neither an edge nor a comment; remove it")
    edges, _ = read_rows(table, 1, EdgeColumns(0, 1, 2 if weighted else None), options)
    rows = sum(map(len, edges.sources))
    if not is_qubo:
        # Files that list each edge both ways count either the rows or the edges.
        declared = rows if rows == 2 * counts[1] else counts[1]
        number_vertices(source, line, edges, counts[0], declared, starts=(1,))
        return edges.build(options, [f"{source.name}: DIMACS, {counted(rows, 'row')}"])
    assert edges.ids is not None
    if rows != sum(counts[-2:]) or edges.ids.dtype != np.int64:
        cause = f"this declares {sum(counts[-2:]):,} terms between numbered variables"
        raise source.error(line, f"{cause}, and {rows:,} rows follow; mend this line, or the rows")
    return edges.build(options, [f"{source.name}: qbsolv's format, {counted(rows, 'term')}"])


def read_sif(source: Source, options: ReadOptions) -> Graph:
    """A row is a vertex alone, or a vertex, a relation and its neighbours."""
    table = Table(source, options.get("delimiter") or ("\t" if b"\t" in source.head else " "))
    sources, targets, alone = [], [], []
    for row in table.all_rows():
        first, *rest = cells = row.cells[: row.filled]
        if len(rest) == 1 or "" in cells:
            raise source.error(row.line, "a row of SIF is a vertex, a relation and its neighbours")
        sources += [first] * len(rest[1:])
        targets += rest[1:]
        alone += [first] * (not rest)
    codes, ids = rank_texts(sources + targets + alone)
    table.ask_about_comments(ids)
    m = len(sources)
    edges = Edges(source.name, len(ids), ids, [codes[:m]], [codes[m : 2 * m]], None)
    return edges.build(options, [f"{source.name}: SIF, all relations alike"])
