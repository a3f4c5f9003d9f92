"""Whatever a user has, as a Graph."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from sbmcert import _core
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io import frames, matrices, networks
from sbmcert.io.files import SUFFIX_FORMATS, PathName
from sbmcert.io.options import ReadOptions, check_options
from sbmcert.io.source import Source

_COMMENTS = rb"(?:\s++|[#%].*+)*+"
_SIGNATURES = {
    "mtx": rb"(?i)%+MatrixMarket\s",
    "npz": rb"PK\x03\x04",
    "npy": rb"\x93NUMPY",
    "graphml": rb"\s*<(?:\?xml|graphml)\s",
    "gml": _COMMENTS + rb"(?:(?:Creator|Version)\s.*\s+)*graph\s*\[\s",
    "pajek": _COMMENTS + rb"(?i:\*(?:vertices|network)\s)",
}


def _format_of(source: Source) -> str:
    for format, signature in _SIGNATURES.items():
        if re.match(signature, source.head):
            return format
    # METIS has no signature. The other endings are also used for plain edge lists.
    format = SUFFIX_FORMATS.get(source.suffix, "edges")
    return "edges" if format in ("mtx", "pajek") and b"*" not in source.head else format


def read_graph(path: PathName, **options: Unpack[ReadOptions]) -> Graph:
    """Read a graph from a file, or from standard input if `path` is `-`.

    The vertices are sorted by id. `Graph.notes` says how the file was read; docs/files.md
    describes the formats and the options.
    """
    check_options("read_graph", options)
    with Source(path, options.get("encoding")) as source:
        format = options.get("format") or _format_of(source)
        if format == "edges":
            from sbmcert.io.edge_list import read_edge_list

            graph = read_edge_list(source, options)
        elif format == "metis":
            from sbmcert.io.metis import read_metis

            graph = read_metis(source, options)
        elif format == "mtx":
            graph = matrices.read_matrix_market(source, options)
        elif format == "npz":
            graph = matrices.read_npz(source, options)
        elif format == "npy":
            graph = matrices.from_dense(matrices.read_npy(source), options, source.name)
            matrices.with_summary(graph, f"{source.name}: NumPy matrix")
        else:
            from sbmcert.io.network_files import read_network

            graph = read_network(source, format, options)
    graph.ordered = graph.ids is None
    return graph


def as_graph(source: Any, **options: Unpack[ReadOptions]) -> Graph:
    """A Graph from a path, a SciPy or NumPy matrix, a NetworkX or igraph graph, a pandas, Polars
    or Arrow table of edges, or a list of edges. `source` is never modified."""
    if options:
        check_options("as_graph", options)
    if isinstance(source, Graph):
        return _unweighted(source) if options.get("unweighted") and source.core.weighted else source
    if isinstance(source, str | os.PathLike):
        return read_graph(source, **options)
    if frames.is_frame(source):
        return frames.from_frame(source, options)
    if hasattr(source, "tocsr"):
        return matrices.from_sparse(source, options)
    if hasattr(source, "is_multigraph"):
        return networks.from_networkx(source, options)
    if hasattr(source, "get_edgelist"):
        return networks.from_igraph(source, options)
    if isinstance(source, list | tuple) or hasattr(source, "__array__"):
        return _from_array(source, options)
    raise InputError(
        f"cannot take a graph from the type {type(source).__name__}; give a path, a SciPy or NumPy "
        "matrix, a NetworkX or igraph graph, or a table of edges"
    )


def _unweighted(graph: Graph) -> Graph:
    core = _core.graph_from_rows(graph.core.offsets.astype(np.int32), graph.core.neighbours, None)
    assert core is not None
    return replace(graph, core=core, notes=(*graph.notes, "ignored the weights"))


def _from_array(source: Any, options: ReadOptions) -> Graph:
    is_sequence = isinstance(source, list | tuple)
    if np.ma.is_masked(source):
        raise InputError("the matrix has masked entries; fill them first")
    if options.get("format") == "edges" or options.get("columns"):
        return frames.from_rows(source if is_sequence else np.asarray(source), options)
    if is_sequence and source and isinstance(source[0], tuple):
        if len(source) != len(source[0]):
            return frames.from_rows(source, options)
        if len(source) <= 3:
            raise InputError(
                "these tuples may be edges or a matrix; give format='edges' or an array"
            )
    try:
        matrix = np.asarray(source)
    except ValueError:
        raise InputError("the rows of the matrix have different lengths") from None
    return matrices.from_dense(matrix, options)
