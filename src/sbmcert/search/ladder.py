"""The rungs, from the cheapest proof to the dearest, and the climb that stops at a verdict."""

import math
from collections.abc import Iterator
from itertools import chain, islice

from sbmcert.bounds.closed_forms.attempt import Attempt
from sbmcert.bounds.closed_forms.pulls import tables_fit
from sbmcert.bounds.closed_forms.spectral import spectral_dual
from sbmcert.checker import exhaustive
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.proof import Node, Proof
from sbmcert.checker.slack import Slack
from sbmcert.checker.verdict import edgewise_bound, has_one_competitor
from sbmcert.core.options import RUNGS
from sbmcert.core.partition import Partition
from sbmcert.core.runtime import ThreadLimit
from sbmcert.models import Model
from sbmcert.results.result import Result
from sbmcert.search.effort import Effort
from sbmcert.search.incumbent import Standing

# Estimated seconds below which trying every partition beats the SDP solver, and then branching.
_INSTANT_ENUMERATION = 0.02
_QUICK_ENUMERATION = 0.5
_REPAIR_STEPS = 2000


def climb(model: Model, partition: Partition, effort: Effort, *, adopt: bool = False) -> Result:
    """Judge a competitor. With `adopt`, judge the best one that turns up on the way."""
    standing = Standing(model, partition, effort, adopt=adopt)
    top = RUNGS.index(effort.effort)
    with ThreadLimit(effort.threads):
        try:
            _try_closed_forms(standing, _closed_forms(model, partition, "paper"))
            if top >= RUNGS.index("dual") and not standing.conclusion.unique:
                _climb_dual(standing)
            if not standing.conclusion.optimal:
                standing.accept(edgewise_bound(model), Proof())
            if not standing.conclusion.optimal:
                _bound_by_spectrum(standing)
            if top >= RUNGS.index("cuts") and not standing.decided and effort.remaining:
                try:
                    _climb_searches(standing, branch=top == RUNGS.index("branch"))
                except KeyboardInterrupt:
                    standing.stopped = "interrupted"
        finally:
            effort.clear_progress()
    return Result.of(standing)


def certificate_holds(model: Model, partition: Partition, rung: str, seed: int = 0) -> bool:
    """Whether a closed form, up to the rung "paper" or "dual", proves the unique optimum."""
    standing = Standing(model, partition, Effort(seed=seed, time_limit=math.inf), adopt=False)
    rungs = RUNGS[: RUNGS.index(rung) + 1]
    _try_closed_forms(standing, chain(*(_closed_forms(model, partition, name) for name in rungs)))
    return standing.conclusion.unique


def _closed_forms(model: Model, partition: Partition, rung: str) -> Iterator[DualPoint]:
    if partition.clusters and tables_fit(partition) and not has_one_competitor(model):
        yield from (model.paper_duals if rung == "paper" else model.tuned_duals)(partition)


def _try_closed_forms(standing: Standing, duals: Iterator[DualPoint]) -> None:
    """Go on until one proves uniqueness, since a gap under one step leaves that open."""
    model, steps = standing.model, None
    # A lattice's spectral gap can take minutes to resolve, which uniqueness alone is not worth.
    if model.graph.n > 1000 and (
        standing.conclusion.optimal or edgewise_bound(model).value < standing.target
    ):
        steps = _steps_within(model, 3e7)
    for dual in duals:
        slack = Slack(standing.relaxation, dual)
        attempt = Attempt.of(standing.rung, slack, standing.effort.checker, standing.target, steps)
        standing.accept(attempt.bound, Proof(Node(dual)))
        unique = standing.conclusion.unique
        if dual.anchor is standing.given and (unique or standing.rung not in standing.attempts):
            standing.attempts[standing.rung] = attempt
        if unique or not standing.effort.remaining:
            return


def _steps_within(model: Model, work: float) -> int:
    """How many Lanczos steps take about `work` nanoseconds, but never fewer than 16."""
    return max(int(work / (model.graph.m + 10 * model.graph.n)), 16)


def _climb_dual(standing: Standing) -> None:
    model, effort, given = standing.model, standing.effort, standing.best
    standing.rung = "dual"
    duals = _closed_forms(model, given, "dual")
    _try_closed_forms(standing, islice(duals, 1))
    if standing.conclusion.unique:
        return
    restarts = min(4, 20_000 // (model.graph.m + model.graph.n))
    if standing.search(restarts=0 if standing.conclusion.optimal else restarts):
        found = standing.best
        # A certificate for the better partition is the best bound for the given one.
        standing.attempts = standing.attempts if standing.refuted else {}
        duals = chain(_closed_forms(model, found, "paper"), _closed_forms(model, found, "dual"))
    if standing.tie is None and effort.remaining:
        _try_closed_forms(standing, islice(duals, 2 if standing.refuted else None))


def _bound_by_spectrum(standing: Standing) -> None:
    dual = spectral_dual(standing.model, standing.best)
    slack = Slack(standing.relaxation, dual)
    if slack.value_bound() < standing.conclusion.upper_bound:
        room = standing.conclusion.upper_bound - slack.value_bound()
        steps = min(_steps_within(standing.model, 1e8), 200)
        bound = standing.effort.checker.bound(
            slack, accuracy=room / 50, precision=0.05, max_steps=steps
        )
        standing.accept(bound, Proof(Node(dual)))


def _climb_searches(standing: Standing, *, branch: bool) -> None:
    from sbmcert.search.tree import Tree

    model, effort = standing.model, standing.effort
    can_enumerate = branch and effort.exhaustive
    seconds = exhaustive.estimated_seconds(model) if can_enumerate else math.inf
    if seconds < _INSTANT_ENUMERATION and _enumerate(standing):
        return
    standing.rung = "cuts"
    if standing.relaxation.two_sided:
        _climb_repair(standing)
    if not standing.decided:
        standing.search(restarts=min(32, 200_000 // (model.graph.m + model.graph.n)))
    if standing.decided or not effort.remaining:
        return
    tree = Tree(standing)
    tree.solve_root(will_branch=branch)
    if standing.decided or not branch or (seconds < _QUICK_ENUMERATION and _enumerate(standing)):
        return
    standing.rung = "branch"
    tree.branch_and_bound()
    if not standing.decided and seconds < min(effort.remaining, 3600):
        _enumerate(standing)  # Rounding kept the tree from closing, and integers have none.


def _climb_repair(standing: Standing) -> None:
    from sbmcert.bounds.repair import repaired_duals

    model, checker = standing.model, standing.effort.checker
    for dual in repaired_duals(model, standing.best, standing.target):
        slack = Slack(standing.relaxation, dual)
        if slack.main_diagonal.min() >= -model.rounding:
            bound = checker.bound(slack, standing.target, max_steps=_REPAIR_STEPS)
            standing.accept(bound, Proof(Node(dual)))
        if standing.decided or not standing.effort.remaining:
            return


def _enumerate(standing: Standing) -> bool:
    standing.rung = "branch"
    enumeration = exhaustive.search_all(standing.model, standing.effort.remaining)
    if enumeration is None:
        return False
    for found in (enumeration.best, enumeration.rival):
        if found is not None:
            standing.offer(found)
    standing.accept(enumeration, Proof(exhaustive=True))
    return True
