"""How far a run has come: the best partition found, and the best bound proved."""

from __future__ import annotations

import math

from sbmcert.bounds.closed_forms.attempt import Attempt
from sbmcert.checker import verdict
from sbmcert.checker.bounds import Bound
from sbmcert.checker.exhaustive import Enumeration
from sbmcert.checker.proof import Proof
from sbmcert.core.partition import Partition
from sbmcert.heuristics.local_search import aligned, improve
from sbmcert.models import Model
from sbmcert.search.effort import Effort


class Standing:
    """With `adopt`, a better partition takes the place of the given one instead of refuting it."""

    def __init__(self, model: Model, partition: Partition, effort: Effort, *, adopt: bool) -> None:
        self.model, self.effort, self._adopt = model, effort, adopt
        self.relaxation = model.relaxation
        self.given = self.best = partition
        self.target = verdict.target(model, partition)
        """A bound under this proves `best` optimal."""
        self.tie: Partition | None = None
        """Another partition with exactly the value of `best`."""
        self.rung = self.method = "paper"
        """The rung being tried, and the one that gave the verdict or the bound."""
        self.proof = Proof()
        self.conclusion = verdict.Conclusion(False, False, math.inf)
        """What the proof says of `best`."""
        self.attempts: dict[str, Attempt] = {}
        self.nodes = 0
        self.stopped: str | None = None
        """Why a search ended early: "time limit" or "interrupted"."""
        self._evidence: Bound | Enumeration = Bound(math.inf)

    @property
    def refuted(self) -> bool:
        return self.best is not self.given

    @property
    def decided(self) -> bool:
        return self.conclusion.optimal or self.refuted

    @property
    def randomized(self) -> bool:
        return isinstance(self._evidence, Bound) and self._evidence.randomized

    def offer(self, candidate: Partition) -> bool:
        """Keep a competitor if it is better, in exact arithmetic, and say whether it was."""
        if candidate is self.best or not self.model.admits(candidate):
            return False
        gain = self.model.gain(self.best, candidate)
        if gain <= self.model.tolerance / 2:
            if gain == 0 and not candidate.same_as(self.best):
                self.tie = candidate
            return False
        if not self.refuted:
            self.method = self.rung
        candidate = candidate if self._adopt else aligned(candidate, self.given)
        self.best, self.tie = candidate, None
        self.target = verdict.target(self.model, candidate)
        if self._adopt:
            self.given = candidate
        self.conclusion = self._conclude(self._evidence)
        return True

    def search(self, restarts: int) -> bool:
        """Offer what local search finds from the best partition."""
        effort = self.effort
        seed, seconds = effort.seed, effort.remaining
        return self.offer(
            improve(self.model, self.best, seed=seed, seconds=seconds, restarts=restarts)
        )

    def accept(self, evidence: Bound | Enumeration, proof: Proof) -> None:
        """Keep a bound on all competitors if it says more than the one in hand."""
        new, old = self._conclude(evidence), self.conclusion
        if (new.optimal, new.unique, -new.upper_bound) > (
            old.optimal,
            old.unique,
            -old.upper_bound,
        ):
            self.conclusion, self._evidence, self.proof = new, evidence, proof
            if not self.refuted:
                self.method = self.rung

    def _conclude(self, evidence: Bound | Enumeration) -> verdict.Conclusion:
        if isinstance(evidence, Bound):
            return verdict.conclude(self.model, self.best, evidence)
        return verdict.conclude_from_enumeration(self.model, self.best, evidence)

    def show(self, detail: str = "") -> None:
        def status() -> str:
            best = self.model.objective(self.best)
            bound = self.model.unit * self.conclusion.upper_bound
            return (
                f"{self.rung}: best {best:.8g}, bound {bound:.8g}, gap {bound - best:.3g}{detail}"
            )

        self.effort.show(status)
