"""How far a run has come: the best partition found, and the best bound proved."""

from __future__ import annotations

import math

from sbmcert.bounds.closed_forms.attempt import Attempt
from sbmcert.checker import verdict
from sbmcert.checker.bound import Bound
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.partition import Partition
from sbmcert.heuristics.local_search import aligned, improve
from sbmcert.search.effort import Effort

_NOTHING_PROVED = verdict.Conclusion(False, False, math.inf)


class Incumbent:
    """With `adopt`, a better partition takes the place of the given one instead of refuting it.
    With `until_refuted`, a refutation ends the work, as a proof does."""

    def __init__(
        self,
        relaxation: Relaxation,
        partition: Partition,
        effort: Effort,
        *,
        adopt: bool,
        until_refuted: bool = False,
        tolerance: float | None = None,
        whole: Incumbent | None = None,
    ) -> None:
        self.relaxation, self.problem = relaxation, relaxation.problem
        self.effort, self.adopt, self.until_refuted = effort, adopt, until_refuted
        self.tolerance = self.problem.tolerance if tolerance is None else tolerance
        self.whole = whole
        """If this problem is a part of another, the incumbent of that."""
        self.given = self.best = partition
        self.target = verdict.target(self.problem, partition, self.tolerance)
        """A bound under this proves `best` optimal."""
        self.tie: Partition | None = None
        """Another partition with exactly the value of `best`."""
        self.rung = self.method = "paper"
        """The rung being tried, and the one that gave the verdict or the bound."""
        self.bound: Bound | None = None
        self.conclusion = _NOTHING_PROVED
        """What the bound says of `best`."""
        self.attempts: dict[str, Attempt] = {}
        self.nodes = 0
        self.stopped: str | None = None
        """Why a search ended early: "time limit", "interrupted" or "out of memory"."""

    @property
    def refuted(self) -> bool:
        return self.best is not self.given

    @property
    def decided(self) -> bool:
        return self.conclusion.optimal or (self.until_refuted and self.refuted)

    def for_part(self, relaxation: Relaxation, start: Partition, tolerance: float) -> Incumbent:
        return Incumbent(
            relaxation,
            start,
            self.effort,
            adopt=not self.until_refuted,
            until_refuted=self.until_refuted,
            tolerance=tolerance,
            whole=self,
        )

    def offer(self, candidate: Partition) -> bool:
        """Keep a competitor if it is better, in exact arithmetic, and say whether it was."""
        if candidate is self.best or not self.problem.admits(candidate):
            return False
        gain = self.problem.gain(self.best, candidate)
        if gain <= self.problem.negligible:
            if gain == 0 and not candidate.same_as(self.best):
                self.tie = candidate
            return False
        method = self.method if self.refuted else self.rung
        best = candidate if self.adopt else aligned(candidate, self.given)
        assert best is candidate or best.same_as(candidate)
        target = verdict.target(self.problem, best, self.tolerance)
        conclusion = self._conclude(best, self.bound) if self.bound else _NOTHING_PROVED
        given = best if self.adopt else self.given
        # One assignment, which Ctrl-C cannot cut in two.
        vars(self).update(
            given=given, best=best, tie=None, target=target, conclusion=conclusion, method=method
        )
        return True

    def search(self, restarts: int) -> bool:
        """Offer what local search finds from the best partition."""
        seed, seconds = self.effort.seed, self.effort.remaining
        return self.offer(
            improve(self.problem, self.best, seed=seed, seconds=seconds, restarts=restarts)
        )

    def accept(self, bound: Bound | None, rung: str | None = None) -> None:
        """Keep a bound if it says more than the one in hand. By default it is of this rung."""
        if bound is None or bound is self.bound:
            return
        new, old = self._conclude(self.best, bound), self.conclusion
        if (new.optimal, new.unique, old.upper_bound) > (old.optimal, old.unique, new.upper_bound):
            method = self.method if self.refuted else rung or self.rung
            vars(self).update(bound=bound, conclusion=new, method=method)

    def _conclude(self, partition: Partition, bound: Bound) -> verdict.Conclusion:
        return verdict.conclude(self.relaxation.path, partition, bound, self.tolerance)

    def show(self, detail: str = "") -> None:
        if self.whole is not None:
            self.whole.show(f"; in a part of {self.problem.graph.n:,} vertices{detail}")
            return

        def status() -> str:
            best = self.problem.objective(self.best)
            bound = float(self.problem.unit * self.conclusion.upper_bound)
            gap = bound - best
            return f"{self.rung}: best {best:.8g}, bound {bound:.8g}, gap {gap:.3g}{detail}"

        self.effort.progress.show(status)
