"""Verdicts and bounds of arbitrary problems, against exact brute force, with no slack."""

import pytest
from arbitrary import CONSTRAINTS, NUMBERS, draw

from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.replay import replay
from sbmcert.checker.verdict import conclude
from sbmcert.search.effort import Effort
from sbmcert.search.ladder import climb


def check(drawn, labels, options):
    problem, best = drawn.problem, max(drawn.values.values())
    effort = Effort(options)
    incumbent = climb(problem, drawn.partition(labels), effort)
    found = drawn.value_of(incumbent.best)
    assert incumbent.refuted == (found > drawn.values[labels])
    assert found >= drawn.values[labels]

    relaxation = Relaxation.of(problem, seed=1)
    goal = effort.goal._replace(target=incumbent.target, precision=1e-3)
    replayed = replay(relaxation, incumbent.bound.proof, goal)
    again = conclude(relaxation.path, incumbent.best, replayed, problem.tolerance)
    for optimal, unique, upper_bound in (incumbent.conclusion, again):
        # Weights that are taken for multiples of the least move every value a little.
        own = problem.value(incumbent.best)
        assert own == found or problem.doubt
        assert best - found <= upper_bound - own
        if optimal:
            assert upper_bound - own <= problem.tolerance
        if unique:
            assert sum(value >= found for value in drawn.values.values()) == 1
    if incumbent.tie is not None:
        assert abs(drawn.value_of(incumbent.tie) - found) <= problem.doubt
    return incumbent


@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize("constraints", CONSTRAINTS)
def test_no_verdict_or_bound_differs_from_brute_force(constraints, numbers):
    for seed in range(3):
        drawn = draw(seed, constraints, numbers, n=5 if "outliers" in constraints else 6)
        ranked = sorted(drawn.values, key=drawn.values.get, reverse=True)
        for labels in (ranked[0], ranked[1], ranked[-1]):
            check(drawn, labels, {"effort": "dual"})
            for exhaustive in (True, False):
                assert check(drawn, labels, {"exhaustive": exhaustive}).decided


@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize("constraints", CONSTRAINTS)
def test_values_are_exact_and_move_in_the_steps_that_the_problem_derives(constraints, numbers):
    for seed in range(3):
        drawn = draw(seed, constraints, numbers, n=5)
        problem = drawn.problem
        values = {labels: problem.value(drawn.partition(labels)) for labels in drawn.values}
        for labels, value in values.items():
            assert abs(value - drawn.values[labels]) <= problem.doubt / 2
            assert problem.round_down(value) == value
            least = problem.least_gain(drawn.partition(labels))
            assert not any(value < other < value + least for other in values.values())
        if numbers in ("ones", "whole", "decimal", "large", "powers"):
            assert problem.tolerance == 0
