"""Runs the low-rank solver on a model's own SDP until the checker confirms its value."""

import math
from dataclasses import dataclass

import numpy as np

from sbmcert import _core
from sbmcert.bounds.sdp import pool
from sbmcert.bounds.sdp.lowrank import Solver, with_fitted_scale
from sbmcert.checker.bounds import Bound
from sbmcert.checker.cuts import Cuts
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.slack import Slack
from sbmcert.core.arrays import Floats
from sbmcert.search.effort import Effort

_FIRST_RANK = 4
_LEVEL = 1e-3


@dataclass
class Solution:
    vectors: Floats
    value: float
    dual: DualPoint
    bound: Bound
    converged: bool
    """Whether the value and the bound meet, or else the solver's own word."""


class Descent:
    """The solver alone, with no proof: each `advance` is one round of iterations."""

    def __init__(self, relaxation: Relaxation, seed: int, tolerance: float) -> None:
        self._tolerance = tolerance
        self._updates = 3 if relaxation.size is not None or not relaxation.two_sided else 1
        rank = _FIRST_RANK if self._updates == 1 else 2 * _FIRST_RANK
        self.solver = Solver.start(relaxation, np.random.default_rng(seed), rank)
        self._floors = Cuts.none()
        self._estimate = self._change = math.inf
        self.value = self.error = math.inf

    def advance(self, seconds: float = math.inf) -> _core.Outcome:
        """Sets `value`, and `error`, a guess at how far a proved bound would lie from it."""
        solver, relaxation = self.solver, self.solver.relaxation
        if solver.outcome is not None:
            if len(kept := pool.without_idle(solver.cuts)):
                solver.adapt_stiffness(solver.outcome)
            solver.cuts = pool.concatenate(kept, self._floors)
            # Until the value levels off, V fills its columns however many there are.
            if self._change < _LEVEL * abs(self.value) or self._updates > 1:
                solver.fit_rank(may_shrink=False)
        iterations = min(max(solver.evaluations // (4 * self._updates), 10), 200)
        outcome = solver.iterate(self._updates, iterations, seconds)

        self.value, previous = solver.value(outcome), self._estimate
        self._estimate = solver.estimate(outcome)
        self._change = abs(self._estimate - previous)
        # The least eigenvalue of S is about as large as the gradient.
        spectrum = 2 * outcome.gradient_norm * relaxation.scale * float(solver.strengths.sum())
        self.error = max(self._change, abs(self._estimate - self.value), spectrum)
        self._floors = pool.violated_floors(
            relaxation, solver.vectors, pool.without_idle(solver.cuts), self._tolerance, solver.rng
        )
        if outcome.infeasibility > 100 * self._tolerance:
            self.error = math.inf
        return outcome


def solve_low_rank(relaxation: Relaxation, effort: Effort, tolerance: float) -> Solution:
    model, descent = relaxation.model, Descent(relaxation, effort.seed, tolerance)
    solver, strictness = descent.solver, 0.5
    reserve = min(3e-6 * relaxation.graph.m, effort.remaining / 2)
    while True:
        outcome = descent.advance(effort.remaining - reserve)
        effort.show(lambda: f"value {model.unit * descent.value:.8g}, rank {solver.v.shape[1]}")
        allowed = tolerance * max(abs(descent.value), model.graph.core.least_weight)
        settled, is_last = descent.error <= strictness * allowed, effort.remaining <= reserve
        if not settled and not is_last:
            continue
        start, dual = effort.elapsed, with_fitted_scale(relaxation, solver.dual(outcome))
        bound = effort.checker.bound(
            Slack(relaxation, dual), descent.value + allowed, precision=0.2 if is_last else math.inf
        )
        converged = settled and abs(bound.value - descent.value) <= allowed
        if converged or is_last or not effort.remaining:
            return Solution(solver.vectors, descent.value, dual, bound, converged)
        reserve, strictness = (
            max(reserve, 1.2 * (effort.elapsed - start)),
            max(strictness / 4, 1e-3),
        )
