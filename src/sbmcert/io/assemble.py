"""The last step of every reader: edges become a Graph, with notes on what was merged or dropped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmcert import _core
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io.ids import Ids
from sbmcert.io.limits import MAX_WEIGHT, check_size
from sbmcert.io.options import ReadOptions
from sbmcert.io.text import counted, shown


@dataclass
class Edges:
    """Edges as they were listed, in blocks, between vertices numbered 0..n-1."""

    name: str
    """What messages call the input."""
    n: int
    ids: Ids | None
    sources: list[Indices]
    targets: list[Indices]
    weights: list[Floats] | None
    line_of: Callable[[int, int], int] | None = None
    """The line of a file, from a block and a row in it."""

    def listings(self, i: int, j: int) -> list[tuple[int, int]]:
        """The block and row of each listing of a pair."""
        return [
            (block, row)
            for block, (u, v) in enumerate(zip(self.sources, self.targets, strict=True))
            for row in np.flatnonzero(((u == i) & (v == j)) | ((u == j) & (v == i))).tolist()
        ]

    def place(self, block: int, row: int) -> str:
        return f"{self.name}, line {self.line_of(block, row)}" if self.line_of else self.name

    def pair(self, block: int, row: int) -> str:
        ends = [int(self.sources[block][row]), int(self.targets[block][row])]
        return " and ".join(map(shown, ends if self.ids is None else self.ids[ends].tolist()))

    def build(self, options: ReadOptions, notes: Sequence[str] = ()) -> Graph:
        if self.n == 0:
            raise InputError(f"{self.name}: there are no vertices")
        duplicates, weights = options.get("duplicates"), self.weights
        check_size(self.name, self.n, sum(map(len, self.sources)), weights is not None)
        if options.get("unweighted"):
            duplicates = "sum" if duplicates == "sum" else "max"
            weights = weights and [(block != 0).astype(np.float64) for block in weights]
        if weights is not None and not self._is_weighted(weights):
            weights = None
        core, report = _core.graph_from_edges(
            self.n, self.sources, self.targets, weights, duplicates
        )
        if report.conflicts and duplicates is None:
            raise self._conflict(report)
        changes = _describe(report, options)
        return Graph(core, self.ids, (*notes, *changes))

    def _is_weighted(self, weights: list[Floats]) -> bool:
        weighted = False
        for block, values in enumerate(weights):
            least, greatest = values.min(initial=1), values.max(initial=1)
            weighted |= least != 1 or greatest != 1
            if not -MAX_WEIGHT <= least <= greatest <= MAX_WEIGHT:
                row = int(np.argmin(np.abs(values) <= MAX_WEIGHT))
                fault = f"beyond {MAX_WEIGHT:g}" if values[row] == values[row] else "not a number"
                raise InputError(
                    f"{self.place(block, row)}: the weight between {self.pair(block, row)} is "
                    f"{fault}; mend it, or give --unweighted"
                )
        return weighted

    def _conflict(self, report: _core.BuildReport) -> InputError:
        assert self.weights is not None
        listed = [
            (float(self.weights[b][r]), b, r) for b, r in self.listings(*report.first_conflict)
        ]
        first, *earlier = listed[0]
        second, *later = next(listing for listing in listed if listing[0] != first)
        above = f" on line {self.line_of(*earlier)}" if self.line_of else ""
        others = f" ({report.conflicts:,} pairs disagree)" if report.conflicts > 1 else ""
        return InputError(
            f"{self.place(*later)}: {self.pair(*later)} are joined with the weight {second!r}, and "
            f"with {first!r}{above}{others}; give --duplicates sum, mean or max, or --unweighted"
        )


def _describe(report: _core.BuildReport, options: ReadOptions) -> list[str]:
    changes = ["ignored the weights"] if options.get("unweighted") else []
    if report.repeats:
        policy = options.get("duplicates")
        merged = f"merged {counted(report.repeats, 'repeated or mirrored edge')}"
        changes.append(merged + (f" by their {policy}" if policy else ""))
    if report.loops:
        changes.append(f"dropped {counted(report.loops, 'self-loop')}")
    if report.zeros:
        changes.append(f"dropped {counted(report.zeros, 'edge')} of weight zero")
    return [", ".join(changes)] if changes else []


def as_weights(values: NDArray[Any] | Sequence[Any]) -> Floats:
    """Numbers as doubles, and NaN for anything else."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(values, dtype=np.float64)
    return np.fromiter(map(_as_weight, values), np.float64, len(values))


def _as_weight(value: Any) -> float:
    try:
        return np.nan if isinstance(value, complex | np.complexfloating) else float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan
