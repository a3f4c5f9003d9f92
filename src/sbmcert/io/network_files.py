"""GML, GraphML and Pajek, which igraph parses."""

from __future__ import annotations

import html
import re
import tempfile
import warnings
from typing import Any

import numpy as np

from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io.assemble import as_weights
from sbmcert.io.columns import choose_weight
from sbmcert.io.ids import is_missing, rank_texts
from sbmcert.io.limits import check_size
from sbmcert.io.networks import igraph_edges
from sbmcert.io.options import ReadOptions
from sbmcert.io.source import Source
from sbmcert.io.text import first_line, shown

_TITLES = {"gml": "GML", "graphml": "GraphML", "pajek": "Pajek"}
# igraph's Pajek reader holds a name and some numbers for each declared vertex.
_PAJEK_OVERHEAD = 4


def _parse(source: Source, format: str) -> Any:
    title = _TITLES[format]
    try:
        import igraph
    except ImportError:
        raise source.error(None, f"{title} needs igraph: pip install 'sbmcert[formats]'") from None
    content = source.whole(text=format != "graphml")  # XML declares its own encoding.
    if format == "pajek":
        for declared in re.finditer(rb"(?i)\*vertices\s+\+?(\d{1,100})", content):
            check_size(source.name, int(declared[1]), _PAJEK_OVERHEAD * int(declared[1]))
    with tempfile.TemporaryFile() as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        file.write(content)
        file.seek(0)
        try:
            return igraph.Graph.Read(file, format=format)
        except (igraph.InternalError, ValueError, NotImplementedError, OverflowError) as error:
            reason = re.sub(r"^Error at \S+ ", "", first_line(error))
            raise source.error(None, f"this is not valid {title}: {reason}") from None


def _values(values: list[Any], format: str) -> list[Any]:
    """igraph makes every number a float, fills gaps with NaN or "", and leaves `&#38;` as it is."""

    def restore(value: Any) -> Any:
        if is_missing(value) or value == "":
            return None
        if isinstance(value, str):
            return html.unescape(value) if format != "pajek" and "&#" in value else value
        return int(value) if isinstance(value, float) and value.is_integer() else value

    return list(map(restore, values))


def _id_attribute(attributes: dict[str, list[Any]], format: str) -> str | None:
    """The attribute that names the vertices: the one that a person chose, if it can."""
    keys = ["label", "name", "id"]
    if format == "graphml":
        made_up = all(re.fullmatch(r"n\d+", str(name)) for name in attributes.get("id", ()))
        keys = ["name", "id"] if made_up else ["id"]
    for key in keys:
        names = attributes.get(key, [None])
        if None not in names and len(set(map(str, names))) == len(names):
            return key
    return None


def read_network(source: Source, format: str, options: ReadOptions) -> Graph:
    network = _parse(source, format)
    try:
        attributes = {key: _values(network.vs[key], format) for key in network.vs.attributes()}
        names = network.es.attributes()
        columns = [network.es[name] for name in names]
    except UnicodeDecodeError:
        raise source.error(None, "a name is not valid text") from None
    if format == "pajek":
        attributes["id"] = list(range(1, network.vcount() + 1))
    key = _id_attribute(attributes, format)
    if key is None:
        raise source.error(None, "every vertex needs an id of its own")
    try:
        column, _ = choose_weight(
            names,
            range(len(names)),
            lambda k: isinstance(next(iter(columns[k]), ""), float),
            options,
        )
    except InputError as error:
        raise source.error(None, str(error)) from None

    ranks, ids = rank_texts([str(name) for name in attributes[key]])
    weights = None if column is None else as_weights(columns[column])
    if weights is not None and format == "pajek":
        weights[np.isnan(weights)] = 1  # the format's default
    edges = igraph_edges(network, source.name, ids, weights)
    edges.sources, edges.targets = [ranks[edges.sources[0]]], [ranks[edges.targets[0]]]
    summary = f"{source.name}: {_TITLES[format]}, vertices named by {shown(key)}"
    if column is not None and not options.get("unweighted"):
        summary += f", weights from {shown(names[column])}"
    graph = edges.build(options, [summary])
    order = np.argsort(ranks).tolist()
    graph.attributes = {name: [values[k] for k in order] for name, values in attributes.items()}
    return graph
