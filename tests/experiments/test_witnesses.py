import itertools

import numpy as np
import pytest
from brute_force import OUT, objective

import sbmcert
from sbmcert.experiments.witnesses import best_step, converse_events
from sbmcert.models import build_model

CASES = {
    "bisection": ({"sizes": [3, 5], "a": 3, "b": 1}, {}),
    "multisection": ({"sizes": [3, 3, 2], "a": 3.5, "b": 0.7}, {}),
    "general": ({"n": 8, "sizes": [3, 3], "a": 3.3, "b": 0.7}, {}),
    "censored": ({"n": 8, "a": 2.5, "epsilon": 0.1}, {}),
    "penalized": ({"sizes": [3, 3, 2], "a": 3.5, "b": 0.6}, {"penalty": 0.5}),
    "general-penalized": (
        {"n": 8, "sizes": [3, 3], "a": 3.6, "b": 0.5},
        {"penalty": 0.5, "inlier_penalty": 0.5},
    ),
}


def neighbours(labels, swaps, groups):
    for i, j in itertools.combinations(range(len(labels)), 2) if swaps else ():
        if labels[i] != labels[j]:
            yield [labels[{i: j, j: i}.get(v, v)] for v in range(len(labels))]
    for i, group in () if swaps else itertools.product(range(len(labels)), groups):
        if group != labels[i]:
            yield [*labels[:i], group, *labels[i + 1 :]]


@pytest.mark.parametrize("name", CASES)
def test_the_best_step_agrees_with_trying_every_step(name):
    setting, options = CASES[name]
    seen = set()
    for seed in range(60):
        drawn = sbmcert.sample(name, seed=seed, **setting)
        model = build_model(drawn.graph, {"model": name, **options}, drawn.partition)
        matrix, labels = drawn.graph.to_scipy().toarray(), list(drawn.labels)
        groups = set(labels) | ({OUT} if name.startswith("general") else set())
        steps = neighbours(labels, model.problem.sizes is not None, groups)
        best = max(objective(matrix, step, name, **options) for step in steps)
        expected = np.sign(best - objective(matrix, labels, name, **options))
        assert best_step(model.problem, drawn.partition) == expected
        seen.add(expected)
    assert seen == {-1, 0, 1}


def test_f1_and_f2_follow_their_definitions_and_together_give_a_swap():
    n, rho, a, b = 200, 0.3, 3.5, 1
    shift = (a - b) / np.log(a / b) * (1 - 2 * rho) * np.log(n)
    seen = set()
    for seed in range(150):
        drawn = sbmcert.sample(n=n, rho=rho, a=a, b=b, seed=seed)
        signs = 1 - 2 * drawn.labels
        lead = signs * (drawn.graph.to_scipy() @ signs)
        events = (any(lead[signs > 0] <= -shift - 2), any(lead[signs < 0] <= shift - 2))
        assert converse_events(drawn) == events
        if all(events):
            assert (
                best_step(build_model(drawn.graph, {}, drawn.partition).problem, drawn.partition)
                == 1
            )
        seen.add(events)
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bisection", {"a": 4.5, "b": 1}),
        ("bisection", {"a": 5, "b": 1, "rho": 0.2}),
        ("penalized", {"a": 5.3, "b": 1, "rho": 0.3}),
        ("penalized", {"a": 7.5, "b": 1, "clusters": 3}),
        ("multisection", {"a": 6.5, "b": 1, "rho": [0.5, 0.25, 0.25]}),
        ("censored", {"a": 2.5, "epsilon": 0.1}),
        ("general", {"a": 9, "b": 1, "rho": 0.3}),
        ("general-penalized", {"a": 12.5, "b": 1, "rho": [0.4, 0.3]}),
    ],
)
def test_the_finite_prediction_matches_simulation(name, options):
    n, trials, stable = 400, 400, 0
    for seed in range(trials):
        drawn = sbmcert.sample(name, n=n, seed=seed, **options)
        densities = {} if name == "censored" else {"p": drawn.p, "q": drawn.q}
        model = build_model(drawn.graph, {"model": name, **densities}, drawn.partition)
        stable += best_step(model.problem, drawn.partition) < 0
    prediction = sbmcert.theory.threshold(name, n=n, **options).prediction
    assert 0.1 < prediction < 0.9
    assert stable / trials == pytest.approx(prediction, abs=0.08)
