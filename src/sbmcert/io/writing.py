"""Graphs and labels as text that reads back the same."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any

import numpy as np

from sbmcert import _core
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.partition import Partition
from sbmcert.io.files import COMPRESSIONS, SUFFIX_FORMATS, PathName, format_suffix, open_output
from sbmcert.io.headers import EDGE_HEADER, LABEL_HEADER
from sbmcert.io.ids import Ids, id_array
from sbmcert.io.labelling import ids_of
from sbmcert.io.text import plain
from sbmcert.io.threads import in_order

_ENTRIES_PER_BLOCK = 2**18
_NEEDS_NO_QUOTES = re.compile(r"[\w.+-][\w.+:/@#-]*")


def _cells(path: PathName, values: Ids, what: str) -> list[str]:
    """Each value as a field, quoted unless it is a simple word."""
    texts = list(map(str, values.tolist()))
    if values.dtype != object:
        return texts
    if len(set(texts)) < len(texts):
        raise InputError(f"cannot write {plain(path)}: two different {what} have the same text")
    if re.search("[\ud800-\udfff]", "".join(texts)):
        raise InputError(f"cannot write {plain(path)}: one of the {what} is not valid Unicode")
    simple = _NEEDS_NO_QUOTES.fullmatch
    return [text if simple(text) else '"' + text.replace('"', '""') + '"' for text in texts]


def _delimiter(path: PathName) -> str:
    return "," if format_suffix(path) == ".csv" else "\t"


def _write(
    path: PathName, inputs: Iterable[object], header: Sequence[str], blocks: Iterable[bytes]
) -> None:
    """A header is a row in CSV, and elsewhere a comment, which NumPy and NetworkX skip."""
    delimiter = _delimiter(path)
    with ExitStack() as stack:
        file: Any = stack.enter_context(open_output(path, inputs))
        for compression in COMPRESSIONS:
            if os.fspath(path).lower().endswith(compression.suffix):
                level = {"preset" if compression.module == "lzma" else "compresslevel": 1}
                file = stack.enter_context(
                    import_module(compression.module).open(file, "wb", **level)
                )
        if header:
            file.write(f"{'' if delimiter == ',' else '# '}{delimiter.join(header)}\n".encode())
        for block in blocks:
            file.write(block)


def _refuse_endings(path: PathName, endings: Container[str]) -> None:
    """Text under the ending of another format would mislead other programs."""
    if (suffix := format_suffix(path)) in endings:
        raise InputError(
            f"cannot write {plain(path)}: it is a table, not {suffix}; use .txt or .csv"
        )


def write_labels(path: PathName, partition: Partition, inputs: Iterable[object] = ()) -> None:
    """Write an `id label` row for each vertex. `inputs` are paths that must not be overwritten."""
    _refuse_endings(path, (".npy", ".npz"))
    graph = partition.graph
    names = list(range(partition.clusters) if partition.names is None else partition.names)
    names += [partition.outlier_label] * (partition.outliers > 0)
    if "" in names:
        raise InputError(f"cannot write {plain(path)}: a label is empty")
    ids, delimiter = ids_of(graph), _delimiter(path)
    cells = _cells(path, ids, "ids") + _cells(path, id_array(names), "labels")
    labels = graph.n + partition.codes % len(names)
    text = _core.RowFormat(cells, delimiter).format(
        np.arange(graph.n, dtype=np.int32), labels, None
    )
    # A first row is known for data by its id, unless the graph's file may lack that id.
    doubtful = ids.dtype == object and (graph.core.offsets[1] == 0 or cells[0] == LABEL_HEADER[0])
    _write(path, inputs, LABEL_HEADER * (delimiter == "," or bool(doubtful)), [text])


def write_graph(path: PathName, graph: Graph, inputs: Iterable[object] = ()) -> None:
    """Write an edge list. An isolated vertex is written as a self-loop, which keeps it."""
    _refuse_endings(path, SUFFIX_FORMATS)
    core, ids = graph.core, ids_of(graph)
    if ids.dtype == object and "" in ids:
        raise InputError(f"cannot write {plain(path)}: an id is empty")
    rows = _core.RowFormat(_cells(path, ids, "ids"), _delimiter(path))
    offsets, degrees = core.offsets, np.diff(core.offsets)

    def format_range(bounds: tuple[int, int]) -> bytes:
        begin, end = bounds
        entries = slice(offsets[begin], offsets[end])
        sources = np.repeat(np.arange(begin, end, dtype=np.int32), degrees[begin:end])
        upper = np.flatnonzero(sources < core.neighbours[entries])
        weights = core.weights[entries][upper] if core.weighted else None
        return rows.format(sources[upper], core.neighbours[entries][upper], weights)

    def blocks() -> Iterator[bytes]:
        starts = np.searchsorted(offsets, np.arange(0, core.entries, _ENTRIES_PER_BLOCK)).tolist()
        yield from in_order(format_range, zip(starts, [*starts[1:], graph.n], strict=False))
        isolated = np.flatnonzero(degrees == 0).astype(np.int32)
        yield rows.format(isolated, isolated, np.zeros(len(isolated)) if core.weighted else None)

    _write(path, inputs, EDGE_HEADER[: 2 + core.weighted], blocks())
