"""A result's proof, to a file."""

import json
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from sbmcert.checker.dual import DualPoint
from sbmcert.io.files import PathName, open_output
from sbmcert.results.report import as_data
from sbmcert.results.result import Result
from sbmcert.results.stored import CLAIMS, FORMAT, REDUCTIONS, VERSION, fingerprint


def write_certificate(path: PathName, result: Result, inputs: Iterable[object] = ()) -> None:
    partition, proof = result.partition, result.proof
    graph = partition.graph
    arrays: dict[str, Any] = {"labels": partition.codes}
    if result.best is not partition:
        arrays["better"] = result.best.codes
    if result.tie is not None:
        arrays["tie"] = result.tie.codes
    for at, reduction in enumerate(proof.reductions):
        arrays[f"reduction{at}"] = reduction.leader

    records, nodes = [], [proof.root] if proof.root else []
    for at, node in enumerate(nodes):
        record: dict[str, Any] = {}
        if node.dual is not None:
            record["dual"] = _add_dual(node.dual, arrays, f"node{at}.")
        if node.pair is not None:
            record["pair"], record["branches"] = node.pair, [len(nodes), len(nodes) + 1]
            nodes.extend(node.branches)
        records.append(record)

    kinds = {kind: name for name, kind in REDUCTIONS.items()}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "graph": {"sha256": fingerprint(graph), "n": graph.n, "m": graph.m},
        "ids": None if graph.ids is None else _distinct([str(name) for name in graph.ids.tolist()]),
        "names": _distinct(partition.names),
        "outlier_label": as_data(partition.outlier_label),
        "model": result.problem.options(),
        "claims": {key: getattr(result, key) for key in CLAIMS},
        "exhaustive": proof.exhaustive,
        "reductions": [kinds[type(reduction)] for reduction in proof.reductions],
        "nodes": records,
    }
    arrays["header"] = np.frombuffer(json.dumps(header, default=int).encode(), dtype=np.uint8)
    with open_output(path, inputs) as file:
        np.savez(file, **arrays)


def _distinct(names: Sequence[Hashable] | None) -> list[Hashable] | None:
    """Names as data, or None, which means numbers, if two of them would read the same."""
    if names is None or len(set(map(str, names))) < len(names):
        return None
    return [as_data(name) for name in names]


def _add_dual(dual: DualPoint, arrays: dict[str, Any], prefix: str) -> dict[str, Any]:
    parts = {
        "diagonal": dual.diagonal,
        "balance": dual.balance_multipliers,
        "scale": dual.scale,
        "anchor": None if dual.anchor is None else dual.anchor.codes,
    }
    if dual.blocks is not None:
        parts |= {"factors": dual.blocks.factors, "coupling": dual.blocks.coupling}
    if (cuts := dual.cuts) is not None:
        parts |= {"kinds": cuts.kinds, "vertices": cuts.vertices, "multipliers": cuts.multipliers}
    arrays.update({prefix + name: part for name, part in parts.items() if part is not None})
    return {"size": dual.size_multiplier, "trace": dual.trace_multiplier, "centred": dual.centred}
