"""Tables in memory: pandas, Polars and Arrow tables, arrays of edges and lists of tuples."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmcert import _core
from sbmcert.core.arrays import Indices
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io import arrow
from sbmcert.io.assemble import Edges
from sbmcert.io.columns import DIRECTIONS, choose_columns
from sbmcert.io.ids import Ids, id_array, rank_values
from sbmcert.io.limits import check_size
from sbmcert.io.matrices import from_dense
from sbmcert.io.numbers import as_floats, as_weights, may_be_rounded
from sbmcert.io.options import ReadOptions
from sbmcert.io.source import Source
from sbmcert.io.text import counted, first_line, shown
from sbmcert.io.weights import look_like_times

_TABLE = "the edge table"


def is_frame(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "columns")


def frame_columns(frame: Any) -> tuple[list[Hashable], Callable[[int], Any]]:
    """The names of the columns, and a function that gives one."""
    if hasattr(frame, "iloc"):
        return list(frame.columns), lambda k: frame.iloc[:, k]
    names = list(getattr(frame, "column_names", frame.columns))
    return names, lambda k: frame[names[k]]


def column_array(column: Any) -> NDArray[Any]:
    values = np.asarray(column)
    if values.ndim != 1:
        raise InputError(f"a column must hold single values, and one has the shape {values.shape}")
    return values


def whole_as_integers(values: NDArray[Any]) -> NDArray[Any]:
    """Ids and labels often arrive as floats, having shared an array with weights."""
    if values.dtype.kind == "f" and np.all(
        (np.abs(values) <= 2.0**53) & (values == np.rint(values))
    ):
        return values.astype(np.int64)
    return values


def read_parquet(source: Source) -> Any:
    import pyarrow as pa
    from pyarrow import parquet

    content = source.whole(text=False)
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        check_size(source.name, 0, file.metadata.num_rows, weighted=True)
        return file.read(use_threads=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise source.error(None, f"this is not valid Parquet: {first_line(error)}") from None


def from_frame(frame: Any, options: ReadOptions, name: str = _TABLE) -> Graph:
    names, column = frame_columns(frame)
    if hasattr(frame, "iloc") and options.get("format") != "edges" and not options.get("columns"):
        index = frame.index.tolist()
        if len(index) == len(names) and set(map(str, index)) == set(map(str, names)):
            return _from_adjacency(frame, index, names, options)
    numbered = names == list(range(len(names))) and not options.get("columns")
    return _from_columns([] if numbered else names, len(names), column, options, name)


def _from_adjacency(
    frame: Any, index: list[Hashable], names: list[Hashable], options: ReadOptions
) -> Graph:
    """A pandas frame with the same vertices down the side and along the top."""
    position = {str(name): k for k, name in enumerate(names)}
    if len(position) < len(names):
        raise InputError("the adjacency table names a vertex twice")
    matrix = frame.to_numpy()
    if matrix.dtype.kind == "f" and may_be_rounded(matrix, options):  # It may mix in integers.
        matrix = frame.to_numpy(dtype=object)
    matrix = matrix[:, [position[str(name)] for name in index]]
    if names in ([0, 1], [0, 1, 2]) and np.any(matrix != matrix.T):
        raise InputError("the table may be a matrix or edges; pass an array, or format='edges'")
    return from_dense(matrix, options, "the adjacency table", id_array(index))


def from_rows(rows: Sequence[Any] | NDArray[Any], options: ReadOptions) -> Graph:
    """Rows of `source, target` or `source, target, weight`."""
    if isinstance(rows, np.ndarray):
        if rows.ndim != 2:
            raise InputError(
                f"an array of edges needs rows and columns, not the shape {rows.shape}"
            )
        array = rows
        return _from_columns([], array.shape[1], lambda k: array[:, k], options)
    widths = {len(row) if isinstance(row, tuple | list) else 0 for row in rows}
    if len(widths) != 1 or 0 in widths:
        raise InputError("edges must be rows of the same length, such as (source, target)")
    return _from_columns([], widths.pop(), lambda k: id_array([row[k] for row in rows]), options)


def _rank_ends(ends: list[Any]) -> tuple[list[Indices], Ids]:
    texts = [blocks for end in ends if (blocks := arrow.text_blocks(end))]
    if len(texts) < len(ends):
        return rank_values([whole_as_integers(column_array(end)) for end in ends], "an id")
    names = _core.Names()
    codes = [np.concatenate([arrow.encode(names, block) for block in blocks]) for blocks in texts]
    ids = names.rank(codes)
    return codes, id_array(ids if isinstance(ids, list) else list(map(str, ids.tolist())))


def _from_columns(
    names: list[Hashable],
    width: int,
    column: Callable[[int], Any],
    options: ReadOptions,
    name: str = _TABLE,
) -> Graph:
    def sample(k: int) -> list[Any]:
        values = column_array(column(k)[:100])
        if values.dtype.kind in "mM":
            return list(map(str, values))
        numbers = as_floats(values).tolist()
        return [
            number if number == number else v for v, number in zip(values, numbers, strict=True)
        ]

    try:
        chosen = choose_columns(names, width, sample, options)
        (sources, targets), ids = _rank_ends([column(chosen.source), column(chosen.target)])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if ids.dtype == object and len(set(map(str, ids))) < len(ids):
        raise InputError(f"{name} has the same id as a number and as text; convert one column")
    titles = [shown(names[k]) if names else str(k + 1) for k in chosen[:3] if k is not None]
    summary = f"{name}: {counted(len(sources), 'row')}, ends in columns {titles[0]} and {titles[1]}"
    edges = Edges(name, len(ids), ids, [sources], [targets], None)
    if chosen.weight is not None:
        edges.weights = [as_weights(column_array(column(chosen.weight)), name, options)]
        if not options.get("unweighted"):
            summary += f", weights in column {titles[2]}"
            if not chosen.named and len(sources) and look_like_times(edges.weights):
                raise InputError(
                    f"{name}: column {titles[2]} looks like timestamps or dates; "
                    "give unweighted=True, or name all three columns with columns="
                )
    if chosen.direction is not None:
        (codes,), kinds = rank_values([column_array(column(chosen.direction))], "a type")
        if odd := [kind for kind in kinds if not re.match(DIRECTIONS, str(kind))]:
            raise InputError(f"{name}: the type {shown(odd[0])} is not Directed or Undirected")
        is_arc = np.array([kind.lower() == "directed" for kind in kinds])[codes]
        edges = edges.with_directions([is_arc], options)
    graph = edges.build(options, [summary])
    graph.ordered = False
    return graph
