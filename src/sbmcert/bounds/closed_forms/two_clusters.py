"""Lemmas 3 and 9, and the search for the multiplier that they leave free."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sbmcert.bounds.balance import with_balance
from sbmcert.bounds.closed_forms.pulls import Pulls
from sbmcert.checker.multipliers import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.slack import Slack
from sbmcert.core.arrays import Floats
from sbmcert.core.lazy import cached_property
from sbmcert.core.partition import Partition


class TwoClusters:
    """The dual points with Sσ = 0: d_i = σ_i(Cσ)_i - t·σ_i.

    With sizes that differ by m, t is λm. With equal sizes Sσ = -t·1, which Y1 = 0 makes harmless.
    With free sizes t is 0. Under a limit it is 0 too, and λ is the `price`.
    """

    def __init__(self, relaxation: Relaxation, partition: Partition, price: float = 0.0) -> None:
        self._relaxation, self._partition = relaxation, partition
        own, rival = Pulls(relaxation, partition, price).own_and_rival
        self.margins, self._price = own - rival, price
        self.imbalance = 2 * partition.sizes[0] - relaxation.graph.n

    @cached_property
    def sigma(self) -> Floats:
        return 1.0 - 2.0 * self._partition.codes

    def dual(self, t: float = 0.0) -> DualPoint:
        d = self.margins - t * self.sigma if t else self.margins
        relaxation = self._relaxation
        if relaxation.problem.linear and not relaxation.is_bordered:
            d = d + relaxation.loops
        if relaxation.balanced:
            plain = DualPoint(d, anchor=self._partition)
            return with_balance(relaxation, plain)
        return DualPoint(
            d,
            size_multiplier=t / self.imbalance if t else self._price,
            anchor=self._partition,
            centred=self._partition.clusters == 2,
        )

    def feasible_range(self) -> tuple[float, float]:
        """An interval outside which S is negative on a unit vector or on the vector of ones."""
        n, m = len(self.sigma), self.imbalance
        if m == 0:
            unit_vectors = self.margins + 2 * self._relaxation.graph.core.strengths / n
            unit_vectors += (
                self.margins.sum() - 2 * self._relaxation.graph.core.total_weight
            ) / n**2
            return _where_positive(unit_vectors - 2 * self.margins / n, (2 / n - 1) * self.sigma)
        cut = self._relaxation.graph.core.total_weight - self._partition.inside_weight
        constants = np.append(self.margins, -4 * cut)
        return _where_positive(constants, np.append(1 / m - self.sigma, n * n / m - m))

    def search_range(self) -> tuple[float, float, float]:
        """The same, made finite, and the size of t that is out of the question."""
        low, high = self.feasible_range()
        reach = (
            4 * float(np.abs(self.margins).max()) + 4 * self._relaxation.graph.core.greatest_weight
        )
        return max(low, min(high, 0) - reach), min(high, max(low, 0) + reach), reach

    def search(self) -> Iterator[DualPoint]:
        """Cutting planes on t. xᵀSx is linear in t, so each vector x rules out a half-line."""
        low, high, reach = self.search_range()
        steps, most_steps = 12, 24 + 2 * len(self.sigma)
        yield (dual := self.dual(t := (low + high) / 2))
        while high - low > 1e-9 * reach and steps <= 2 * most_steps:
            operator = Slack(self._relaxation, dual).operator
            x = operator.low_vectors(steps, steps)
            if self.imbalance == 0:
                x -= x.mean(axis=0)
            values = np.einsum("ij,ij->j", x, operator.apply(x, False))
            if values.min() >= 0:
                steps *= 3
                if steps > 1000:
                    return
                continue
            slopes = -np.einsum("i,ij,ij->j", self.sigma, x, x) + x.sum(axis=0) ** 2 / (
                self.imbalance or 1
            )
            below, above = _where_positive(values, slopes)
            low, high = max(low, t + below), min(high, t + above)
            if low < high:
                yield (dual := self.dual(t := (low + high) / 2))


def _where_positive(constants: Floats, slopes: Floats) -> tuple[float, float]:
    """The t for which each constant + slope·t that depends on t is positive."""
    with np.errstate(divide="ignore", invalid="ignore"):
        roots = -constants / slopes
    return (
        float(roots.max(where=slopes > 0, initial=-np.inf)),
        float(roots.min(where=slopes < 0, initial=np.inf)),
    )
