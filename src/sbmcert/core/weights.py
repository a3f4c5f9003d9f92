"""A graph's edge weights as exact numbers."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import ROUNDOFF, Indices
from sbmcert.core.exact import Exact, Fraction, Grid, Rational
from sbmcert.core.graph import Graph
from sbmcert.core.lazy import cached_property
from sbmcert.core.partition import Partition

_ONES = Grid(1, 1, scale=1.0)


class Weights:
    """Measured weights that are all but multiples of the least, as 1/7 and 3/7 are, are taken for
    those multiples, which gives the objective steps. They are then `approximate`, as they are
    if adding up repeated edges lost digits."""

    def __init__(self, graph: Graph, whole: Weights | None = None) -> None:
        """A subgraph keeps the meaning that its weights have in the `whole` graph."""
        self.graph, core = graph, graph.core
        self.grid: Grid
        self.approximate = False
        """Whether a weight may be off by up to 8 roundoffs."""
        if whole is not None:
            self.grid, self.approximate = whole.grid, whole.approximate
        elif core.weighted:
            self._choose_grid(core.least_weight, core.greatest_weight)
        else:
            self.grid = _ONES
        if core.has_rounded_sums:
            self.grid, self.approximate = self.grid._replace(measured=True), True
        self.add_as_doubles = self.grid.unit == 1 and core.is_integral
        """Whether the doubles are the weights, and no sum of them is rounded."""
        self.add_as_doubles &= core.absolute_weight < 2**50
        self._inside: WeakKeyDictionary[Partition, Rational] | None = None

    def __reduce__(self) -> tuple[type[Weights], tuple[Graph]]:
        return Weights, (self.graph,)

    def _choose_grid(self, least: float, greatest: float) -> None:
        core = self.graph.core
        self.grid = Grid.of(core.weights, least, greatest)
        # Beyond this total, taking them for multiples would cost more than the tolerance.
        is_near = self.grid.measured and least < greatest and core.absolute_weight < 1e8 * least
        if is_near and _core.common_divisor(core.weights, 1 / least, 4 * ROUNDOFF):
            self.grid = Grid(Fraction(least), Fraction(least), True, 1 / least)
            self.approximate = True

    def inside(self, partition: Partition) -> Rational:
        """The weight inside clusters, each edge counted once."""
        if self.add_as_doubles:
            return int(partition.inside_weight)
        if self._inside is None:
            self._inside = WeakKeyDictionary()
        if partition not in self._inside:
            self._inside[partition], positive, negative = self._sums(partition.codes)
            self.by_sign = positive, negative
        return self._inside[partition]

    @cached_property
    def by_sign(self) -> tuple[Rational, Rational]:
        """The sum of the positive weights, and of the negative ones."""
        if self.add_as_doubles:
            total, absolute = int(self.graph.core.total_weight), self.graph.core.absolute_weight
            return (total + int(absolute)) // 2, (total - int(absolute)) // 2
        _, positive, negative = self._sums(np.zeros(self.graph.n, np.int32))
        return positive, negative

    @cached_property
    def total(self) -> Rational:
        return self.by_sign[0] + self.by_sign[1]

    def _sums(self, codes: Indices) -> list[Rational]:
        base, sums = self.grid.base, _core.exact_weights(self.graph.core, codes, self.grid).tolist()
        twice = [sum([digit * base**place for place, digit in enumerate(row)]) for row in sums]
        return [self.grid.unit * (total // 2) for total in twice]

    def strengths(self) -> Exact:
        """The sum of the weights at each vertex."""
        core, n = self.graph.core, self.graph.n
        if self.add_as_doubles:
            return Exact(core.strengths.astype(np.int64), 1, self.grid.measured)
        rows = np.repeat(np.arange(n, dtype=np.int32), np.diff(core.offsets))
        return self.grid.sums(core.weights if core.weighted else np.ones(len(rows)), rows, n)
