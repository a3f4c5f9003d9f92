"""Whatever labels a user has, as a Partition."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

import numpy as np

from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.partition import Partition
from sbmcert.io import _walk, frames
from sbmcert.io.graphs import as_graph
from sbmcert.io.ids import is_missing, rank_values
from sbmcert.io.labelling import Labelling
from sbmcert.io.matrices import read_npy
from sbmcert.io.networks import igraph_names
from sbmcert.io.options import ReadOptions, outlier_label
from sbmcert.io.source import Source
from sbmcert.io.text import counted, examples, plain, shown

_LABELS = "the labels"


def as_partition(graph: Any, labels: Any, **options: Unpack[ReadOptions]) -> Partition:
    """The partition that `labels` describe. Its `.graph` is the graph that they belong to.

    `labels` is a sequence, a dict, a Series, a table, a list of sets, an igraph clustering, the
    name of a vertex attribute or a path. Clusters are numbered in the order of their labels.
    """
    if isinstance(graph, str) and isinstance(labels, str) and graph == labels == "-":
        raise InputError("the graph and the labels cannot both come from standard input")
    graph = as_graph(graph, **options)
    outlier = outlier_label(options)
    if isinstance(labels, Partition):
        if labels.graph is graph:
            return labels
        outlier, labels = labels.outlier_label, labels.labels
    if isinstance(labels, str) and labels in graph.attributes:
        if os.path.isfile(labels):
            name = plain(labels)
            raise InputError(
                f"{name} is both a vertex attribute and a file; write ./{name} or rename"
            )
        partition = _attribute(graph, labels).partition(replace(graph, ordered=True), outlier)
        partition.graph = graph
        return partition
    return _labelling(graph, labels, options).partition(graph, outlier)


def _labelling(graph: Graph, labels: Any, options: ReadOptions) -> Labelling:
    if isinstance(labels, np.ndarray):
        return _sequence(labels)
    if isinstance(labels, list | tuple):
        return (
            _groups(labels) if labels and isinstance(labels[0], Set | list) else _sequence(labels)
        )
    if isinstance(labels, str | os.PathLike):
        return _file(graph, labels, options)
    if isinstance(labels, Mapping):
        return _keyed(list(labels), list(labels.values()))
    if frames.is_frame(labels):
        return _frame(labels, options)
    if hasattr(labels, "iloc"):
        return _keyed(frames.column_array(labels.index), frames.column_array(labels))
    if hasattr(labels, "membership"):
        names = igraph_names(labels.graph) if hasattr(labels, "graph") else None
        if graph.ids is not None and names:
            return _keyed(names, labels.membership)
        return _sequence(labels.membership)
    if hasattr(labels, "__array__"):
        return _sequence(np.asarray(labels))
    if isinstance(labels, Iterable) and not isinstance(labels, bytes):
        items = list(labels)
        if not isinstance(labels, Set) or all(isinstance(item, Set) for item in items):
            return _labelling(graph, items, options)
    raise InputError(
        f"cannot take labels from the type {type(labels).__name__}; give a sequence, a dict, "
        "a Series, a list of sets, a clustering, an attribute name or a path"
    )


def _sequence(labels: Any, name: str = _LABELS) -> Labelling:
    if not isinstance(labels, np.ndarray):
        integers = _walk.plain_integers(labels := list(labels))
        labels = labels if integers is None else integers
    elif type(labels) is not np.ndarray or labels.ndim != 1 or labels.dtype.kind != "i":
        if labels.shape not in ((labels.size,), (labels.size, 1)):
            raise InputError(f"{name} must be one column, and their shape is {labels.shape}")
        if np.ma.is_masked(labels):
            raise InputError(f"{name} have masked entries")
        labels = frames.whole_as_integers(np.asarray(labels).ravel())
    (codes,), distinct = rank_values([labels], "a label")
    if distinct.dtype == object and len(distinct) == len(codes) and isinstance(distinct[0], tuple):
        raise InputError(f"{name} are tuples; give a dict for pairs, or sets for communities")
    return Labelling(name, codes, distinct)


def _keyed(keys: Any, labels: Any) -> Labelling:
    (key_codes,), distinct_keys = rank_values([keys], "an id")
    (codes,), distinct = rank_values([labels], "a label")
    return Labelling(_LABELS, codes, distinct, key_codes, distinct_keys)


def _groups(groups: Sequence[Any]) -> Labelling:
    """Communities as NetworkX returns them. Their labels are their positions."""
    if not all(isinstance(group, Set | list) for group in groups):
        raise InputError("the labels mix communities with single labels")
    members = list(chain.from_iterable(groups))
    return _keyed(members, np.repeat(np.arange(len(groups)), [len(group) for group in groups]))


def _frame(frame: Any, options: ReadOptions) -> Labelling:
    from sbmcert.io.label_file import label_columns

    names, column = frames.frame_columns(frame)
    columns = [frames.column_array(column(k)) for k in label_columns(names, len(names), options)]
    if len(columns) == 1 and hasattr(frame, "iloc"):
        columns.insert(0, frames.column_array(frame.index))
    return _keyed(*columns) if columns[1:] else _sequence(columns[0])


def _attribute(graph: Graph, attribute: str) -> Labelling:
    name, values = f"the attribute {shown(attribute)}", list(graph.attributes[attribute])
    if missing := [vertex for vertex, value in enumerate(values) if is_missing(value)]:
        some = examples(graph.names(np.array(missing[:4])))
        raise InputError(
            f"{name}: no label for {counted(len(missing), 'vertex', 'vertices')} ({some})"
        )
    return _sequence(values, name)


def _file(graph: Graph, path: str | os.PathLike[str], options: ReadOptions) -> Labelling:
    from sbmcert.io.label_file import read_label_file

    if graph.attributes and path != "-" and not os.path.exists(path):
        have = examples(graph.attributes, 8)
        raise InputError(
            f"{plain(path)} is neither a file nor a vertex attribute; those are {have}"
        )
    with Source(path, options.get("encoding")) as source:
        if not source.head.startswith(b"\x93NUMPY"):
            return read_label_file(source, graph, options)
        return replace(_sequence(read_npy(source), source.name), line_of=lambda row: row + 1)


def read_inputs(graph: Any, labels: Any, options: ReadOptions) -> tuple[Graph, Partition | None]:
    """The graph, and the partition if there are labels."""
    if labels is None:
        return as_graph(graph, **options), None
    partition = as_partition(graph, labels, **options)
    return partition.graph, partition
