"""From a dual point to a proved bound.

Write each competitor's Y as a sum of outer products xxᵀ, and split x = a + b, with a among the
anchor's vectors and b P-orthogonal to them. If μ bounds the eigenvalues of S on the second part,

    ⟨S, Y⟩ = Σ (2x - a)ᵀSa + Σ bᵀSb ≥ -defect + μ·Σ|b|²,    with Σ|b|² ≤ trace(P) in the norm of P.

The defect is rounding alone if S vanishes on the anchor's vectors. If μ is positive, every
partition but the anchor has Σ|b|² large enough to fall short of it.
"""

import math
import time
from dataclasses import dataclass

import numpy as np

from sbmcert import _core
from sbmcert.checker import cholesky
from sbmcert.checker.slack import Slack
from sbmcert.core.arrays import least
from sbmcert.core.partition import Partition

FAILURE_PROBABILITY = 1e-12

# Up to this many vertices a dense factorisation is quicker than Lanczos on a crowded spectrum.
DENSE_VERTICES = 1500


@dataclass
class Spectrum:
    """The least eigenvalue of P^(-1/2) S P^(-1/2), away from the anchor's vectors."""

    lower_bound: float
    """Proved, unless the random starts were unlucky."""
    ritz_value: float
    """An estimate from above. It can refute a certificate and never accept one."""
    lanczos_steps: int


@dataclass
class Bound:
    """In units of edge weight, like Model.value."""

    value: float
    """No competitor of the relaxation exceeds this."""
    runner_up: float = math.inf
    """No competitor but `anchor` exceeds this."""
    anchor: Partition | None = None
    spectrum: Spectrum | None = None
    randomized: bool = False


class Checker:
    """Checks any number of dual points within one budget of failure probability."""

    def __init__(self, seed: int, *, deterministic: bool, deadline: float = math.inf) -> None:
        self._seed = seed
        self._deterministic = deterministic
        self._deadline = deadline
        self._draws = 0
        self.prefers_dense = deterministic
        """Whether a small graph's closed forms get the slower, tighter, dense check too."""

    def bound(
        self,
        slack: Slack,
        target: float = -math.inf,
        *,
        accuracy: float = 0.0,
        precision: float = math.inf,
        max_steps: int | None = None,
    ) -> Bound:
        """What the dual point proves. The other arguments decide only how long to work.

        Work stops once the bound is under `target`. If that is out of reach, it stops when the
        spectrum costs the bound under `accuracy`, or is known to the relative `precision`.
        """
        if slack.least_block_entry < 0:
            return Bound(math.inf)
        defect, trace = _defect(slack), _core.careful_sum(slack.scale)[0]
        base = slack.value_bound(defect)
        if not math.isfinite(base):
            return Bound(math.inf)
        separation, coarsening = _costs_of_leaving(slack)

        per_eigenvalue = slack.relaxation.scale * trace
        goals = [
            (1e-7 - 1) * room / per_eigenvalue for room in (target - base, accuracy) if room > 0
        ]
        if separation and slack.dual.anchor is not None:
            model = slack.relaxation.model
            excess = base - model.value(slack.dual.anchor) + 2 * model.rounding
            if excess < separation / 4:
                goals.append(2 * max(excess, 0) / separation + 1e-15)
        ideal, enough, *_ = sorted(goals, reverse=True) * 2 if goals else (0.0, 0.0)
        spectrum = self._spectrum(slack, ideal, enough, precision, max_steps)

        mu = spectrum.lower_bound
        bound = Bound(
            base,
            math.inf,
            slack.dual.anchor,
            spectrum,
            spectrum.lanczos_steps > 0 and not self._deterministic,
        )
        if mu > 0:
            bound.runner_up = base - min(mu * separation, coarsening)
        else:
            bound.value = slack.value_bound(defect - mu * trace) if mu <= 0 else math.inf
        return bound

    def _spectrum(
        self, slack: Slack, ideal: float, enough: float, precision: float, max_steps: int | None
    ) -> Spectrum:
        operator, n = slack.operator, slack.relaxation.n
        is_closed_form = slack.dual.anchor is not None and slack.dual.cuts is None
        if n <= DENSE_VERTICES and (self.prefers_dense or not is_closed_form):
            matrix = cholesky.dense_matrix(operator, slack.scale)
            estimate = float(np.linalg.eigvalsh(matrix)[0])
            shift = estimate - cholesky.allowance(matrix, operator, estimate)
            return Spectrum(cholesky.verified_bound(matrix, operator, shift), estimate, 0)

        # Σ 1/(k(k+1)) = 1, and each draw is independent of all that led to its dual point.
        self._draws += 1
        lower, ritz, steps = operator.bound_least_eigenvalue(
            FAILURE_PROBABILITY / (self._draws * (self._draws + 1)),
            (self._seed + self._draws * 0x9E3779B97F4A7C15) % 2**64,
            ideal,
            enough,
            precision,
            max_steps or 100 + 10 * n,
            self._deadline - time.monotonic(),
        )
        if not self._deterministic:
            return Spectrum(lower, ritz, steps)
        if lower == -math.inf or (lower < enough and precision == math.inf):
            return Spectrum(-math.inf, ritz, steps)
        matrix = cholesky.dense_matrix(operator, slack.scale)
        # Lanczos has only chosen the shift. A positive bound needs room for the allowance.
        shift = max(lower, ritz / 8) if lower > 0 else lower
        lower = cholesky.verified_bound(matrix, operator, shift, self._deadline)
        return Spectrum(lower, ritz, steps)


def _defect(slack: Slack) -> float:
    """Bounds |Σ (2x - a)ᵀSa|.

    Taken across all the x, a vertex's entries form a vector of length at most 1. A cluster's
    coefficients in the a are a mean of those; centring takes away a share of the other means.
    """
    anchor = slack.dual.anchor
    length = max(anchor.clusters - 1, 1) if anchor is not None and slack.dual.centred else 1
    return (2 + length) * length * slack.residual()


def _costs_of_leaving(slack: Slack) -> tuple[float, float]:
    """What a competitor other than the anchor loses: the first times μ, or else the second.

    One that splits a cluster of the anchor, or takes in an outlier, has (1-κ)·Σ|b|² ≥ min(P)/2.
    Any other is made of whole clusters. Fixed sizes rule that out. With centred vectors it leaves
    one of the r labels unused, and then (1-κ)·Σ|b|² ≥ min(P)/r. Otherwise it merges two clusters,
    and pays an entry of B, or drops one, and pays an entry of d.
    """
    relaxation, dual = slack.relaxation, slack.dual
    model, anchor = relaxation.model, dual.anchor
    if anchor is None or not relaxation.is_whole or not model.admits(anchor):
        return 0.0, 0.0
    least_scale = least(slack.scale)
    if dual.centred:
        if not relaxation.share or anchor.clusters != model.clusters:
            return 0.0, 0.0
        return 0.49 * least_scale / anchor.clusters, math.inf
    coarsening = math.inf
    if model.sizes is None and anchor.clusters > 1:
        coarsening = 0.49 * slack.least_block_entry
    if model.sizes is None and model.allows_outliers and anchor.clusters:
        coarsening = min(coarsening, 0.49 * max(float(dual.diagonal[anchor.codes >= 0].min()), 0))
    return 0.245 * least_scale, coarsening
