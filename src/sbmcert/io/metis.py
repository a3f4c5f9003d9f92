"""METIS files: a line `n m [format [constraints]]`, then a line of neighbours for each vertex."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmcert._core import count_lines
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io import arrow
from sbmcert.io.assemble import Edges
from sbmcert.io.limits import check_size
from sbmcert.io.options import ReadOptions
from sbmcert.io.source import Block, Source
from sbmcert.io.text import shown
from sbmcert.io.threads import in_order

_COMMENTS = re.compile(rb"(?:[ \t\r\n]++|[%#][^\r\n]*+)*+")
_HEADER = re.compile(
    rb"(\d{1,30})[ \t]+(\d{1,30})(?:[ \t]+([01]{1,3})(?:[ \t]+(\d{1,4}))?)?[ \t]*(?:\r\n?|\n)"
)


def _error(source: Source, line: int | None, cause: str) -> InputError:
    return source.error(
        line, f"{cause}; if this is an edge list and not METIS, give --format edges"
    )


def _split(source: Source, block: Block) -> tuple[NDArray[np.int64], Indices, Floats]:
    """The number of each line that is not a comment, how many values it has, and the values."""
    import pyarrow as pa
    from pyarrow import compute

    text = block.text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")[:-1]
    lines = compute.ascii_trim_whitespace(
        compute.split_pattern(arrow.one_string(text), "\n").values
    )
    is_comment = compute.match_substring_regex(lines, "^[%#]")
    numbers = block.line + np.flatnonzero(~arrow.numbers(is_comment.cast("uint8"), np.bool_))
    lines = lines.filter(compute.invert(is_comment))
    is_filled = compute.binary_length(lines).cast("bool")
    fields = compute.ascii_split_whitespace(lines.filter(is_filled))
    lengths = np.zeros(len(lines), dtype=np.int32)
    filled = arrow.numbers(is_filled.cast("uint8"), np.bool_)
    lengths[filled] = arrow.numbers(fields.value_lengths(), np.int32)
    try:
        return numbers, lengths, arrow.numbers(fields.values.cast("float64"), np.float64)
    except pa.ArrowInvalid:
        at = int(arrow.matches(fields.values, r"^-?\d+(\.\d*)?([eE][-+]?\d+)?$").argmin())
        cause = f"{shown(fields.values[at].as_py())} is not a number"
        raise _error(source, int(np.repeat(numbers, lengths)[at]), cause) from None


def _header(source: Source, block: Block, start: int) -> tuple[int, int, int, bool, Block]:
    """n, m, how many values open each line, whether edges have weights, and the rest."""
    line = block.line + count_lines(block.text[:start])
    header = _HEADER.match(block.text, start)
    if header is None:
        raise _error(source, line, "this should give the numbers of vertices and edges")
    sizes, loads, weighted = (digit == ord("1") for digit in (header[3] or b"").zfill(3))
    skipped = sizes + loads * max(int(header[4] or 1), 1)
    n, m = int(header[1]), int(header[2])
    check_size(f"{source.name}, line {line}", n, m, weighted)
    return n, m, skipped, weighted, Block(line + 1, block.text[header.end() :])


def read_metis(source: Source, options: ReadOptions) -> Graph:
    blocks = source.blocks()
    for block in blocks:
        if (comments := _COMMENTS.match(block.text)) and comments.end() < len(block.text):
            n, m, skipped, weighted, rest = _header(source, block, comments.end())
            break
    else:
        raise source.error(None, "the file has no rows")

    edges = Edges(source.name, n, np.arange(1, n + 1), [], [], [] if weighted else None)
    lines, vertex, listed = [], 0, 0
    body = chain([rest] if rest.text else [], blocks)
    for numbers, lengths, values in in_order(lambda block: _split(source, block), body):
        room = max(n - vertex, 0)
        if lengths[room:].any():
            line = int(numbers[room:][lengths[room:] > 0][0])
            raise _error(source, line, f"there are more lines than the {n:,} vertices declared")
        numbers, lengths = numbers[:room], lengths[:room]
        degrees, odd = np.divmod(lengths - skipped, 1 + weighted)
        if (broken := (degrees < 0) | (odd > 0)).any():
            raise _error(source, int(numbers[broken.argmax()]), "a weight is missing")
        if skipped:
            starts = np.cumsum(lengths) - lengths
            values = np.delete(values, np.add.outer(starts, np.arange(skipped)).ravel())
        ends = values[:: 1 + weighted]
        if not (valid := (ends >= 1) & (ends <= n) & (ends == np.rint(ends))).all():
            cause = f"the neighbour {ends[valid.argmin()]:g} is not in 1..{n}"
            raise _error(source, int(np.repeat(numbers, degrees)[valid.argmin()]), cause)
        edges.sources.append(np.repeat(np.arange(len(degrees), dtype=np.int32) + vertex, degrees))
        edges.targets.append((ends - 1).astype(np.int32))
        if edges.weights is not None:
            edges.weights.append(values[1::2].copy())
        lines.append(numbers)
        vertex += len(degrees)
        listed += len(ends)
        if listed > 2 * m:
            break

    # Blank lines at the end are easily lost, and the count of edges shows if more was.
    loops = sum(np.count_nonzero(u == v) for u, v in zip(edges.sources, edges.targets, strict=True))
    if 2 * m not in (listed, listed + loops):
        found = "more" if listed > 2 * m else f"{listed:,}"
        raise _error(source, None, f"{m:,} edges need {2 * m:,} neighbours, and it lists {found}")
    note = f"{source.name}: METIS" + (", vertex sizes and weights ignored" if skipped else "")
    # The format lists each edge at both ends, which is no repeat.
    graph, mirror = (_half(edges, k).build(options, [note]) for k in (np.less_equal, np.greater))
    for part in ("offsets", "neighbours", "weights"):
        if not np.array_equal(getattr(graph.core, part), getattr(mirror.core, part)):
            differences = graph.to_scipy() - mirror.to_scipy()
            i, j = (int(ends[0]) for ends in differences.nonzero())
            cause = f"vertices {i + 1} and {j + 1} disagree about the edge between them"
            raise _error(source, int(np.concatenate(lines)[i]), cause)
    return graph


def _half(edges: Edges, keep: np.ufunc) -> Edges:
    """The listings for which `keep(source, target)` holds."""
    kept = list(map(keep, edges.sources, edges.targets))

    def select(blocks: list[NDArray[Any]]) -> list[NDArray[Any]]:
        return [block[mask] for block, mask in zip(blocks, kept, strict=True)]

    weights = edges.weights and select(edges.weights)
    return replace(
        edges, sources=select(edges.sources), targets=select(edges.targets), weights=weights
    )
