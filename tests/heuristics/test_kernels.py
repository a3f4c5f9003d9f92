"""The search kernels on arbitrary objectives, against brute force."""

import itertools

import numpy as np
import pytest

from sbmcert import _core, as_graph
from sbmcert.core.runtime import ThreadLimit

KINDS = ["free", "few", "sizes", "limit", "weighted limit", "limit alone"]


def draw(seed, kind, n, outliers):
    rng = np.random.default_rng(seed)
    matrix = np.triu(rng.integers(-2 * (seed % 2), 5, (n, n)) * (rng.random((n, n)) < 5 / n), 1)
    masses = [None, rng.integers(0, 4, n) * 1.0, rng.integers(-3, 4, n) * 1.0]
    clusters = None if kind in ("free", "limit alone") else int(rng.integers(2, 4))
    terms = {
        "sign": -1 if seed % 5 == 4 else 1,
        "penalties": [(rng.integers(-2, 6) / 8, masses[rng.integers(3)]) for _ in range(seed % 4)],
        "linear": rng.integers(-4, 3, n) * 1.0 if seed % 3 else -0.5,
        "clusters": clusters,
        "sizes": None,
        "allows_outliers": outliers,
        "limit": None,
        "limit_weights": None,
    }
    if kind == "sizes":
        spread = rng.multinomial(n - clusters - outliers, [1 / clusters] * clusters)
        terms["sizes"] = tuple((spread + 1).tolist())
    if "limit" in kind:
        weights = np.ones(n, np.int64) if kind == "limit" else rng.integers(0, 9, n)
        terms["limit"] = int(-(-weights.sum() // (clusters or 3)) + seed % 2)
        terms["limit_weights"] = None if kind == "limit" else weights
    return matrix + matrix.T, terms


def rank(matrix, terms, labellings):
    """For each labelling: minus its overload, and its value, or -inf if it is no competitor."""
    n = len(matrix)
    member = (labellings[:, :, None] == np.arange(n)) * 1.0
    values = terms["sign"] * ((matrix @ member) * member).sum((1, 2)) / 2
    values += ((labellings >= 0) * terms["linear"]).sum(1)
    for coefficient, masses in terms["penalties"]:
        masses = np.ones(n) if masses is None else masses
        values -= coefficient / 2 * ((masses @ member) ** 2).sum(1)
    sizes = -np.sort(-member.sum(1))
    allowed = (sizes > 0).sum(1) <= (terms["clusters"] or n)
    allowed &= terms["allows_outliers"] | (labellings >= 0).all(1)
    if terms["sizes"]:
        allowed &= (sizes[:, : terms["clusters"]] == sorted(terms["sizes"])[::-1]).all(1)
    weights = np.ones(n) if terms["limit_weights"] is None else terms["limit_weights"]
    limit = np.inf if terms["limit"] is None else terms["limit"]
    overloads = np.maximum(weights @ member - limit, 0).sum(1)
    return list(zip(np.where(allowed, -overloads, -np.inf), values, strict=True))


def every_labelling(n):
    found = [()]
    for _ in range(n):
        found = [(*head, k) for head in found for k in range(-1, max((-1, *head)) + 2)]
    return np.array(found)


def kernel(matrix, terms):
    return _core.Objective(as_graph(matrix).core, **terms)


@pytest.mark.parametrize(("kind", "outliers"), list(itertools.product(KINDS, [False, True])))
def test_restarts_reach_the_optimum_of_any_small_objective(kind, outliers):
    n = 7
    labellings = every_labelling(n)
    for seed in range(20):
        matrix, terms = draw(seed, kind, n, outliers)
        start = np.zeros(n, np.int32)
        found = _core.local_search(kernel(matrix, terms), start, seed, np.inf, 100, rough=True)
        assert rank(matrix, terms, found[None]) == [max(rank(matrix, terms, labellings))], seed


@pytest.mark.parametrize(("kind", "outliers"), list(itertools.product(KINDS, [False, True])))
def test_a_competitor_is_found_and_never_made_worse(kind, outliers):
    for seed in range(12):
        n = [30, 90, 600][seed % 3]
        matrix, terms = draw(seed, kind, n, outliers)
        objective = kernel(matrix, terms)
        start = np.random.default_rng(seed).integers(-1, [1, 3, n, 40][seed % 4], n, np.int32)
        first = _core.local_search(objective, start % n, seed, np.inf, 0, rough=seed < 8)
        second = _core.local_search(objective, first, seed, np.inf, seed % 5)
        before, after = rank(matrix, terms, np.array([first, second]))
        assert before[0] == 0, seed
        assert after >= before, seed


@pytest.mark.parametrize(("kind", "outliers"), list(itertools.product(KINDS, [False, True])))
def test_neither_threads_nor_pauses_change_a_population(kind, outliers):
    matrix, terms = draw(0, kind, 60 if outliers else 520, outliers)
    objective = kernel(matrix, terms)
    start = _core.local_search(objective, np.zeros(len(matrix), np.int32), 0, np.inf, 0)
    whole, paused = (_core.Population(objective, start, 7) for _ in range(2))
    with ThreadLimit(1):
        whole.advance(np.inf, 12)
    with ThreadLimit(3):
        for children in (1, 5, 2, 4):
            paused.advance(0, 100)
            paused.advance(np.inf, children)
    assert whole.children == paused.children == 12
    assert np.array_equal(whole.best(), paused.best())
    before, after = rank(matrix, terms, np.array([start, whole.best()]))
    assert after >= before


def test_a_population_refuses_labels_of_the_wrong_sizes():
    matrix, terms = draw(0, "sizes", 20, False)
    with pytest.raises(ValueError, match="not a competitor"):
        _core.Population(kernel(matrix, terms), np.zeros(20, np.int32), 0)
