"""A result's proof, to a file."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmcert.io.files import PathName, open_output
from sbmcert.results.report import as_data
from sbmcert.results.stored import CLAIMS, FORMAT, VERSION, fingerprint
from sbmcert.results.stored.archive import Pools
from sbmcert.results.stored.proofs import to_records

if TYPE_CHECKING:
    from sbmcert.results.result import Result


def write_certificate(path: PathName, result: Result, inputs: Iterable[object] = ()) -> None:
    partition, model, pools = result.partition, result.formulation, Pools()
    graph = partition.graph
    header = {
        "format": FORMAT,
        "version": VERSION,
        "graph": {
            "sha256": fingerprint(graph),
            "n": graph.n,
            "m": graph.m,
            "directed": graph.arcs is not None,
        },
        "ids": None if graph.ids is None else _distinct([str(name) for name in graph.ids.tolist()]),
        "names": _distinct(partition.names),
        "outlier_label": as_data(partition.outlier_label),
        "model": {"model": model.name, **model.settings},
        "claims": {key: getattr(result, key) for key in (*CLAIMS, "tolerance", "gap")},
        "proof": to_records(result.proof, pools),
    }
    arrays: dict[str, Any] = {"labels": partition.codes, **pools.arrays()}
    if result.best is not partition:
        arrays["better"] = result.best.codes
    if result.tie is not None:
        arrays["tie"] = result.tie.codes
    arrays["header"] = np.frombuffer(json.dumps(header, default=int).encode(), dtype=np.uint8)
    with open_output(path, inputs) as file:
        np.savez(file, **arrays)


def _distinct(names: Sequence[Hashable] | None) -> list[Hashable] | None:
    """Names as data, or None, which means numbers, if two of them would read the same."""
    if names is None or len(set(map(str, names))) < len(names):
        return None
    return [as_data(name) for name in names]
