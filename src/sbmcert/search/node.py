"""The cutting-plane loop at one node: solve, separate, and have the checker confirm the bound."""

import math
from collections.abc import Callable

from sbmcert import _core
from sbmcert.bounds.sdp import pool
from sbmcert.bounds.sdp.lowrank import Solver, with_fitted_scale
from sbmcert.bounds.sdp.rounding import round_vectors
from sbmcert.checker.bounds import DENSE_VERTICES, Bound
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.slack import Slack
from sbmcert.search.incumbent import Standing

_UPDATES, _ITERATIONS = 4, 25
_TRIANGLES_PER_VERTEX = 6
# With more patience than this a node is a long job, whose bound is worth checking on the way.
_LONG = 20


class Tightening:
    """`bound` is the best proved for the solver's relaxation, and `dual` is its proof."""

    def __init__(
        self,
        solver: Solver,
        standing: Standing,
        on_better_bound: Callable[[Bound, DualPoint], None] = lambda *_: None,
    ) -> None:
        self.solver, self._standing, self._on_better_bound = solver, standing, on_better_bound
        self.bound = Bound(math.inf)
        self.dual: DualPoint | None = None
        self.reserve = min(2e-6 * solver.relaxation.graph.m, standing.effort.remaining / 2)
        """The seconds that a last check will need."""

    @property
    def closed(self) -> bool:
        return self.bound.value < self._standing.target

    def run(self, patience: float) -> None:
        """Stop when the node is closed, or would take over `patience` more rounds at this pace."""
        solver, standing = self.solver, self._standing
        estimates: list[float] = []
        # On a large graph, secure the plain SDP's bound before cuts slow the solver down.
        rounds, polishes, next_check = 0, 0, 8 if solver.relaxation.n <= DENSE_VERTICES else 1
        while (seconds := standing.effort.remaining - self.reserve) > 0:
            rounds, started = rounds + 1, standing.effort.elapsed
            outcome = solver.iterate(_UPDATES, _ITERATIONS, seconds)
            estimates.append(solver.estimate(outcome))
            if rounds & (rounds - 1) == 0 and rounds > 1:
                self._round()
            if estimates[-1] < standing.target:
                polishes += 1
                self._check(polishes - 1)
                if self.closed or standing.decided or polishes > patience:
                    return
                # The multipliers are good enough. What is missing is the minimum over V.
                solver.stiffen(0.5)
            elif rounds >= next_check and patience > _LONG:
                next_check = rounds + max(8, rounds // 3)
                self._check(2)
            standing.show(f", {len(solver.cuts):,} cuts")
            if standing.decided:
                return
            took, left = standing.effort.elapsed - started, standing.effort.remaining
            if left < self.reserve + took / 2:
                standing.stopped = "time limit"
                break
            if _stalled(estimates, standing.target, patience):
                break
            solver.fit_rank(may_shrink=rounds > 2 and not polishes)
            if estimates[-1] >= standing.target:
                self._add_cuts(outcome)
        else:
            standing.stopped = "time limit"
        if standing.effort.remaining:
            self._check(2 if patience > _LONG else 0)
        if standing.effort.remaining:
            self._round()

    def _round(self) -> None:
        solver, standing = self.solver, self._standing
        seconds = standing.effort.remaining
        standing.offer(round_vectors(solver.relaxation, solver.vectors, solver.rng, seconds))

    def _add_cuts(self, outcome: _core.Outcome) -> None:
        solver = self.solver
        solver.adapt_stiffness(outcome)
        relaxation, vectors, cuts = (
            solver.relaxation,
            solver.vectors,
            pool.without_idle(solver.cuts),
        )
        least = min(max(outcome.infeasibility / 2, 1e-7), 0.02)
        most = _TRIANGLES_PER_VERTEX * relaxation.n
        solver.cuts = pool.concatenate(
            cuts,
            pool.violated_floors(relaxation, vectors, cuts, least / 4, solver.rng),
            pool.violated_triangles(relaxation, vectors, cuts, least, most, solver.rng),
        )

    def _check(self, polish: int) -> None:
        """Minimise over V for a while, since its error is what the eigenvalue pays for."""
        solver, standing, effort = self.solver, self._standing, self._standing.effort
        start, outcome = effort.elapsed, solver.outcome
        if polish or outcome is None or len(outcome.cut_multipliers) != len(solver.cuts):
            outcome = solver.iterate(1, 50 * min(polish, 6), effort.remaining / 2)
        dual, gap = solver.dual(outcome), solver.estimate(outcome) - standing.target
        if polish or gap < 0:
            dual = with_fitted_scale(solver.relaxation, dual)
        slack = Slack(solver.relaxation, dual)
        bound = effort.checker.bound(
            slack, standing.target, accuracy=max(gap, 0) / 100, precision=0.2, max_steps=3000
        )
        self.reserve = 1.3 * (effort.elapsed - start)
        if bound.value < self.bound.value:
            self.bound, self.dual = bound, dual
            self._on_better_bound(bound, dual)


def _stalled(estimates: list[float], target: float, patience: float) -> bool:
    span = 2 if patience <= _LONG else max(6, len(estimates) // 4)
    if len(estimates) <= span + 1 or estimates[-1] < target:
        return False
    pace = (max(estimates[-1 - span : -1]) - estimates[-1]) / span
    return estimates[-1] - target > patience * pace
