"""Solving one node of the tree: cuts, until its bound is under the target or stops falling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sbmcert.bounds.sdp import pool
from sbmcert.bounds.sdp.cutting_planes import Check, CuttingPlaneLoop, Schedule
from sbmcert.bounds.sdp.lowrank import Solver
from sbmcert.bounds.sdp.rounding import round_vectors
from sbmcert.checker import verdict
from sbmcert.checker.bound import Bound, Goal
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.spectrum import DENSE_VERTICES
from sbmcert.core.exact import Rational
from sbmcert.core.partition import Partition
from sbmcert.core.runtime import seconds_until

_FIRST_RANK = 12
_UPDATES, _ITERATIONS = 4, 25
_TRIANGLES_PER_VERTEX = 6
# With more patience than this a node is a long job, whose bound is worth checking on the way.
_LONG = 20


class Task(NamedTuple):
    relaxation: Relaxation
    parent: Solver | None
    """For a warm start. It is not changed."""
    best: Partition
    tolerance: float
    patience: float
    """Give up when closing the node would take more rounds than this, at the present pace."""
    goal: Goal


class Round(NamedTuple):
    """What a node has come to."""

    bound: Bound | None
    rounded: Partition | None
    solver: Solver
    reserve: float
    """The seconds that a check needs."""
    is_out_of_time: bool


def solve_node(task: Task) -> Iterator[Round]:
    """Short of the deadline, the rounds depend on the task alone: the seed is that of its path."""
    relaxation, best, problem = task.relaxation, task.best, task.relaxation.problem
    solver = (
        task.parent.branched(relaxation) if task.parent else Solver.start(relaxation, _FIRST_RANK)
    )
    schedule = _ToTarget(solver, verdict.target(problem, best, task.tolerance), task.patience)
    loop = CuttingPlaneLoop(schedule, task.goal)
    for count in loop:
        rounded, seconds = None, seconds_until(task.goal.deadline)
        is_due = loop.is_last or (count > 1 and count & (count - 1) == 0)
        if is_due and seconds and not schedule.is_closed(loop.bound):
            rounded = round_vectors(relaxation, solver.vectors, solver.rng, seconds)
            if problem.admits(rounded) and problem.gain(best, rounded) > problem.negligible:
                best, schedule.target = rounded, verdict.target(problem, rounded, task.tolerance)
        yield Round(loop.bound, rounded, solver, loop.reserve, loop.is_out_of_time)


class _ToTarget(Schedule):
    def __init__(self, solver: Solver, target: Rational, patience: float) -> None:
        self.solver, self.target, self._patience = solver, target, patience
        self._estimates: list[float] = []
        self._polishes = 0
        # On a large graph, secure the plain SDP's bound before cuts slow the solver down.
        self._next_check = 8 if solver.relaxation.n <= DENSE_VERTICES else 1

    @property
    def _gap(self) -> float:
        """One that is lost in rounding counts as closed, so that polishing it comes to an end."""
        return self._estimates[-1] - float(self.target) - self.solver.relaxation.rounding

    def solve(self, seconds: float) -> None:
        solver = self.solver
        self._estimates.append(solver.estimate(solver.iterate(_UPDATES, _ITERATIONS, seconds)))

    def separate(self) -> None:
        solver, outcome = self.solver, self.solver.outcome
        assert outcome is not None
        solver.fit_rank(may_shrink=len(self._estimates) > 2 and not self._polishes)
        if self._gap < 0:
            # The multipliers are good enough. What is missing is the minimum over V.
            solver.stiffen(0.5)
            return
        solver.adapt_stiffness()
        relaxation, vectors, kept = (
            solver.relaxation,
            solver.vectors,
            pool.without_idle(solver.cuts),
        )
        least = min(max(outcome.infeasibility / 2, 1e-7), 0.02)
        most = _TRIANGLES_PER_VERTEX * relaxation.n
        solver.cuts = pool.concatenate(
            kept,
            pool.violated_floors(relaxation, vectors, kept, least / 4, solver.rng),
            pool.violated_triangles(relaxation, vectors, kept, least, most, solver.rng),
        )

    def check(self, goal: Goal, *, is_last: bool) -> Check | None:
        rounds, is_long = len(self._estimates), self._patience > _LONG
        if self._gap < 0:
            polish, self._polishes = min(self._polishes, 6), self._polishes + 1
        elif is_last or (is_long and rounds >= self._next_check):
            polish, self._next_check = 2 * is_long, rounds + max(8, rounds // 3)
        else:
            return None
        accuracy = max(self._gap, 0) / 100
        goal = goal._replace(target=self.target, accuracy=accuracy, precision=0.2, max_steps=3000)
        return Check(goal, 50 * polish, fits_scale=polish > 0 or self._gap < 0)

    def is_closed(self, bound: Bound | None) -> bool:
        return bound is not None and bound.value < self.target

    def is_done(self, bound: Bound | None) -> bool:
        return self.is_closed(bound) or self._polishes > self._patience

    def has_stalled(self) -> bool:
        estimates = self._estimates
        span = 2 if self._patience <= _LONG else max(6, len(estimates) // 4)
        if len(estimates) <= span + 1 or self._gap < 0:
            return False
        pace = (max(estimates[-1 - span : -1]) - estimates[-1]) / span
        return self._gap > self._patience * pace
