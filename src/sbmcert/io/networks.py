"""NetworkX and igraph graphs. Neither library is imported here."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from sbmcert.core.arrays import Indices
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io import _walk
from sbmcert.io.assemble import Edges
from sbmcert.io.ids import Ids, id_array, range_start
from sbmcert.io.numbers import as_weights, check_exact
from sbmcert.io.options import ReadOptions
from sbmcert.io.text import counted, examples, shown


class _NodeAttributes(Mapping[str, Sequence[Any]]):
    """Gathers an attribute of NetworkX's nodes only when it is asked for."""

    def __init__(self, records: list[Mapping[str, Any]]) -> None:
        self._records = records

    def __getitem__(self, name: str) -> Sequence[Any]:
        if not any(name in record for record in self._records):
            raise KeyError(name)
        return [record.get(name) for record in self._records]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(chain.from_iterable(self._records)))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _settled(options: ReadOptions) -> ReadOptions:
    """To users of NetworkX and igraph, `weight=None` means no weights."""
    return {**options, "unweighted": True} if options.get("weight", "") is None else options


def _weight_key(options: ReadOptions) -> Hashable:
    return "weight" if (name := options.get("weight")) is None else name


def _weight_notes(
    edges: int, weighted: int, attributes: Sequence[Hashable], options: ReadOptions
) -> list[str]:
    key = _weight_key(options)
    if options.get("unweighted") or not edges:
        return []
    if weighted:
        lacking = f", and 1 for {counted(edges - weighted, 'edge')} without it"
        return [f"weights from the attribute {shown(key)}{lacking if weighted < edges else ''}"]
    if options.get("weight") is not None:
        raise InputError(
            f"no edge has {shown(key)}; they have {examples(attributes, 8) or 'nothing'}"
        )
    return [f"no weights; weight= can name one of {examples(attributes)}"] if attributes else []


def from_networkx(network: Any, options: ReadOptions) -> Graph:
    options, nodes = _settled(options), list(network)
    index = dict(zip(nodes, range(len(nodes)), strict=True))
    sources, targets, weights, weighted = _walk.adjacency_edges(
        network.adjacency(),
        index,
        _weight_key(options),
        network.is_directed(),
        network.is_multigraph(),
    )
    attributes = [] if weighted else list(next(iter(network.edges(data=True)), [{}])[-1])
    notes = _weight_notes(len(sources), weighted, attributes, options)
    name, ids, directed = "the NetworkX graph", id_array(nodes), network.is_directed()
    if weighted:
        check_exact(weights, _given_weights(network, _weight_key(options)), name, options)
    edges = Edges(name, len(ids), ids, [sources], [targets], [weights] if weighted else None)
    edges.directed, edges.oriented, edges.multigraph = directed, directed, network.is_multigraph()
    graph = edges.build(options, notes)
    graph.attributes = _NodeAttributes([data for _, data in network.nodes(data=True)])
    graph.ordered = is_in_order(ids)
    return graph


def _given_weights(network: Any, key: Hashable) -> Iterator[object]:
    for *_, data in network.edges(data=True):
        yield data.get(key)


def is_in_order(ids: Ids) -> bool:
    """With vertices 0..n-1 out of order, labels[3] could mean vertex 3 or the fourth vertex."""
    return ids.dtype != np.int64 or bool((ids[1:] > ids[:-1]).all()) or range_start(ids) is None


def igraph_names(network: Any) -> list[Hashable] | None:
    """The names of the vertices, if each has its own."""
    for key in ("_nx_name", "name"):
        if key in network.vs.attributes():
            names: list[Hashable] = network.vs[key]
            if None not in names and len(set(names)) == len(names):
                return names
    return None


def igraph_ends(network: Any) -> tuple[Indices, Indices]:
    return _walk.pair_ends(network.get_edgelist())


def from_igraph(network: Any, options: ReadOptions) -> Graph:
    options = _settled(options)
    key, attributes = _weight_key(options), network.es.attributes()
    weights = network.es[key] if key in attributes else None
    weighted = len(weights) - weights.count(None) if weights else 0
    notes = _weight_notes(network.ecount(), weighted, attributes, options)
    if weights and weighted < len(weights):
        weights = [1 if weight is None else weight for weight in weights]
    names = igraph_names(network)
    ids = None if names is None else id_array(names)
    name, (sources, targets) = "the igraph graph", igraph_ends(network)
    values = [as_weights(weights, name, options)] if weighted and weights else None
    edges = Edges(name, network.vcount(), ids, [sources], [targets], values, multigraph=True)
    edges.directed = edges.oriented = network.is_directed()
    graph = edges.build(options, notes)
    graph.attributes = {name: network.vs[name] for name in network.vs.attributes()}
    return graph
