"""No verdict and no bound may be wrong: every model and rung against brute force."""

import networkx as nx
import numpy as np
import pytest
from brute_force import MODEL_NAMES, WEIGHTS, objective, random_problem, scores

import sbmcert
from sbmcert.core.partition import Partition
from sbmcert.search import node
from sbmcert.search.incumbent import Incumbent

ELSEWHERE = sbmcert.as_graph(np.zeros((1, 1)))
EFFORTS = [
    {"effort": "paper"},
    {"effort": "dual", "deterministic": True},
    {"effort": "cuts"},
    {"exhaustive": False},
    {},
]


def check(matrix, options, labels, exact, effort):
    result = sbmcert.certify(matrix, list(labels), **options, **effort)
    best, own = max(exact.values()), exact[labels]
    assert result.objective == pytest.approx(float(own), rel=1e-15, abs=0)
    assert result.upper_bound >= float(best)
    if result.verdict == "optimal":
        assert best - own <= result.tolerance
    if result.verdict == "suboptimal":
        assert own < objective(matrix, result.best_labels, **options) <= best
    if result.unique is not None:
        assert result.unique == (sum(score == own for score in exact.values()) == 1)
    if effort.get("deterministic"):
        assert result.failure_probability == 0
    assert result.failure_probability <= 1e-12
    assert str(result).startswith(result.verdict.upper())
    return result


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("model", MODEL_NAMES)
def test_random_small_graphs(model, weights):
    for seed in range(3):
        rng = np.random.default_rng([seed, MODEL_NAMES.index(model), list(WEIGHTS).index(weights)])
        n = 6 if model in ("modularity", "general-penalized", "general") else 7
        matrix, options = random_problem(rng, model, n, weights)
        exact = scores(matrix, **options)
        ranked = sorted(exact, key=exact.get, reverse=True)
        for labels in (ranked[0], ranked[1], ranked[rng.integers(len(ranked))]):
            for effort in EFFORTS:
                result = check(matrix, options, labels, exact, effort)
                # Across 18 orders of magnitude, only enumeration of exact weights can close a gap.
                resolvable = weights != "wide" or (not effort and model != "modularity")
                if "effort" not in effort and resolvable:
                    assert result.verdict != "undecided"


AWKWARD = {
    "cycle": nx.cycle_graph(6),
    "odd cycle": nx.cycle_graph(7),
    "complete": nx.complete_graph(6),
    "star": nx.star_graph(5),
    "three pieces": nx.disjoint_union_all([nx.path_graph(2)] * 3),
    "isolated vertices": nx.disjoint_union(nx.complete_graph(4), nx.empty_graph(2)),
    "no edges": nx.empty_graph(4),
    "one edge": nx.path_graph(2),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("model", MODEL_NAMES)
def test_graphs_with_ties_and_repeated_eigenvalues(model, name):
    matrix = nx.to_numpy_array(AWKWARD[name])
    n = len(matrix)
    if model == "modularity" and not matrix.any():
        with pytest.raises(sbmcert.InputError, match="at least one edge"):
            sbmcert.certify(matrix, [0] * n, model=model)
        return
    options = {"model": model} | {
        "bisection": {"sizes": [n // 2, n - n // 2]},
        "multisection": {"sizes": [1, n // 2, n - 1 - n // 2] if n > 2 else [1, 1]},
        "general": {"sizes": [n // 2]},
        "penalized": {"clusters": 3, "penalty": 0.5},
        "general-penalized": {"penalty": 0.25, "inlier_penalty": 0.5},
    }.get(model, {})
    exact = scores(matrix, **options)
    for labels in (max(exact, key=exact.get), min(exact, key=exact.get)):
        results = [check(matrix, options, labels, exact, effort) for effort in EFFORTS]
        assert "undecided" not in (results[-1].verdict, results[-2].verdict)


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_branch_and_bound_agrees_with_enumeration_on_larger_graphs(model):
    branched = 0
    for seed in range(8):
        n = 30 if model in ("bisection", "censored", "maxcut") else 12
        matrix, options = random_problem(
            np.random.default_rng(seed), model, n, ["signed", "real"][seed % 2]
        )
        result = sbmcert.recover(matrix, exhaustive=False, **options)
        assert result.verdict == "optimal"
        assert result.objective == pytest.approx(sbmcert.ml.exhaustive(matrix, **options).objective)
        branched += result.nodes > 0
    assert branched


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_the_tree_alone_finds_the_optimum_when_the_heuristics_find_nothing(model, monkeypatch):
    monkeypatch.setattr(Incumbent, "search", lambda *_, **__: False)
    monkeypatch.setattr(node, "round_vectors", lambda *_: Partition(ELSEWHERE, np.int32([0])))
    for seed in range(3):
        matrix, options = random_problem(np.random.default_rng(seed), model, 6, "integer")
        exact = scores(matrix, **options)
        below = [labels for labels in exact if exact[labels] < max(exact.values())]
        result = check(matrix, options, max(below, key=exact.get), exact, {"exhaustive": False})
        assert result.verdict == "suboptimal"


@pytest.mark.parametrize("base", [1e7, 1e13, 4e15])
@pytest.mark.parametrize("effort", EFFORTS)
def test_one_step_counts_however_large_the_weights_are(base, effort):
    square = np.zeros((4, 4))
    square[0, 1] = square[2, 3] = base
    square[1, 2] = square[0, 3] = base + 1
    assert sbmcert.certify(square + square.T, [0, 0, 1, 1], **effort).verdict != "optimal"
