"""METIS files: a line `n m [format [constraints]]`, then a line of neighbours for each vertex."""

from __future__ import annotations

import re
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from sbmcert._core import count_lines
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io import arrow
from sbmcert.io.assemble import Edges, same_weights
from sbmcert.io.limits import check_size
from sbmcert.io.numbers import first_rounded, may_be_rounded
from sbmcert.io.options import ReadOptions, is_format_1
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


def _split(
    source: Source, block: Block, options: ReadOptions
) -> tuple[NDArray[np.int64], Indices, Floats]:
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
        values = arrow.numbers(fields.values.cast("float64"), np.float64)
    except pa.ArrowInvalid:
        at = int(arrow.matches(fields.values, r"^-?\d+(\.\d*)?([eE][-+]?\d+)?$").argmin())
        cause = f"{shown(fields.values[at].as_py())} is not a number"
        raise _error(source, int(np.repeat(numbers, lengths)[at]), cause) from None
    if may_be_rounded(values, options) and (found := first_rounded(fields.values.to_pylist())):
        raise source.error(int(np.repeat(numbers, lengths)[found[0]]), found[1])
    return numbers, lengths, values


def _header(source: Source, block: Block, start: int) -> tuple[int, int, int, int, bool, Block]:
    """n, m, how many sizes and weights open each line, whether edges have weights, and the rest."""
    line = block.line + count_lines(block.text[:start])
    header = _HEADER.match(block.text, start)
    if header is None:
        raise _error(source, line, "this should give the numbers of vertices and edges")
    sizes, loads, weighted = (digit == ord("1") for digit in (header[3] or b"").zfill(3))
    constraints = loads * max(int(header[4] or 1), 1)
    n, m = int(header[1]), int(header[2])
    check_size(f"{source.name}, line {line}", n, m, weighted)
    return n, m, sizes, constraints, weighted, Block(line + 1, block.text[header.end() :])


def read_metis(source: Source, options: ReadOptions) -> Graph:
    blocks = source.blocks()
    for block in blocks:
        if (comments := _COMMENTS.match(block.text)) and comments.end() < len(block.text):
            n, m, sizes, constraints, weighted, rest = _header(source, block, comments.end())
            break
    else:
        raise source.error(None, "the file has no rows")

    takes_weights = options.get("vertex_weights") is None and not is_format_1(options)
    if constraints > 1 and takes_weights:
        cause = f"each vertex has {constraints} weights, and only one can be balanced"
        raise source.error(rest.line - 1, f"{cause}; give --vertex-weights FILE or none")
    skipped, loads = sizes + constraints, [np.empty(0)]
    edges = Edges(source.name, n, np.arange(1, n + 1), [], [], [] if weighted else None)
    lines, vertex, listed = [], 0, 0
    body = chain([rest] if rest.text else [], blocks)
    for numbers, lengths, values in in_order(lambda block: _split(source, block, options), body):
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
            loads.append(values[starts + skipped - 1])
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
    note = f"{source.name}: METIS" + ", communication sizes ignored" * sizes
    note += ", with vertex weights" * bool(constraints and takes_weights)
    # The format lists each edge at both ends, which is no repeat.
    graph, mirror = (
        edges.where(keep).build({**options, "directed": False}, [note])
        for keep in (np.less_equal, np.greater)
    )
    if not same_weights(graph, mirror):
        i, j = (int(ends[0]) for ends in (graph.to_scipy() - mirror.to_scipy()).nonzero())
        cause = f"vertices {i + 1} and {j + 1} disagree about the edge between them"
        raise _error(source, int(np.concatenate(lines)[i]), cause)
    if options.get("directed"):
        graph = Edges.of(graph).build(options, [note])
    if constraints and takes_weights:
        weights = np.concatenate(loads)
        if len(weights) < n or not (np.all(weights >= 0) and np.isfinite(weights).all()):
            raise source.error(None, f"each of the {n:,} vertices needs a weight of at least 0")
        graph.vertex_weights = None if np.all(weights == 1) else weights
    return graph
