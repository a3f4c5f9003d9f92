import itertools

import networkx as nx
import numpy as np
import pytest
from brute_force import MODEL_NAMES, WEIGHTS, objective, random_problem, scores

from sbmcert import as_graph, certify
from sbmcert.core.partition import Partition
from sbmcert.core.runtime import ThreadLimit
from sbmcert.heuristics.local_search import aligned, improve, local_optimum
from sbmcert.models import build_model


def problem(seed, name, n, weights="unit"):
    matrix, options = random_problem(np.random.default_rng(seed), name, n, weights)
    return matrix, options, build_model(as_graph(matrix), options).problem


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize("weights", ["unit", "signed", "real", "tiny"])
def test_restarts_reach_the_optimum_of_small_graphs(name, weights):
    for seed in range(3):
        matrix, options, model = problem(seed, name, 6, weights)
        found = local_optimum(model, np.zeros(6, np.int32), seed=seed, restarts=20)
        assert model.admits(found)
        best = max(scores(matrix, **options).values())
        labels = found.label_array().tolist()
        assert objective(matrix, labels, **options) == pytest.approx(best, 1e-12, 0)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_any_labelling_is_repaired_and_never_made_worse(name):
    rng = np.random.default_rng(1)
    for seed, weights in enumerate(list(WEIGHTS) * 5):
        n = int(rng.integers(4, 50))
        model = problem(seed, name, n, weights)[2]
        codes = rng.integers(-2, rng.choice([1, 3, n, 2**31 - 1]), n).astype(np.int32)
        start = local_optimum(model, codes, seed=seed)
        assert model.admits(start)
        found = improve(model, start, seed=seed, restarts=seed % 3)
        assert model.admits(found)
        assert model.gain(start, found) >= 0
        assert found is start or not found.same_as(start)


@pytest.mark.parametrize("name", ["bisection", "penalized", "censored", "maxcut"])
@pytest.mark.parametrize("weights", ["unit", "signed", "real"])
def test_no_move_or_swap_improves_a_two_cluster_answer(name, weights):
    for seed in range(4):
        matrix, options = random_problem(np.random.default_rng(seed), name, 23, weights)
        model = build_model(as_graph(matrix), options | {"clusters": 2}).problem
        found = local_optimum(model, np.arange(23, dtype=np.int32) % 2)
        for pair in itertools.combinations_with_replacement(range(23), 2):
            if pair[0] != pair[1] and found.codes[pair[0]] == found.codes[pair[1]]:
                continue
            codes = found.codes.copy()
            codes[list(pair)] = 1 - found.codes[list(pair)]
            other = Partition.canonical(model.graph, codes)
            assert not model.admits(other) or model.gain(found, other) <= 0


def test_a_tie_is_returned_and_a_unique_optimum_is_kept():
    ring = np.roll(np.eye(12), 1, axis=1)
    halves = np.repeat([0, 1], 6).astype(np.int32)
    model = build_model(as_graph(ring + ring.T), {"model": "bisection"}).problem
    given = Partition(model.graph, halves)
    tie = improve(model, given)
    assert model.gain(given, tie) == 0
    assert not tie.same_as(given)

    cliques = (halves[:, None] == halves) - np.eye(12)
    model = build_model(as_graph(cliques), {"model": "bisection"}).problem
    given = Partition(model.graph, halves)
    assert improve(model, given, restarts=8) is given


def test_a_three_way_exchange_among_hundreds_of_clusters_is_undone():
    planted = np.repeat(np.arange(300, dtype=np.int32), 5)
    graph = as_graph((planted[:, None] == planted) - np.eye(1500))
    model = build_model(graph, {"model": "multisection", "clusters": 300}).problem
    codes = planted.copy()
    codes[[0, 700, 1499]] = codes[[700, 1499, 0]]
    found = improve(model, Partition(graph, codes))
    assert np.array_equal(found.codes, planted)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_the_thread_count_does_not_change_the_answer(name):
    model = problem(3, name, 150, "integer")[2]
    answers = []
    for threads in (1, 3):
        with ThreadLimit(threads):
            answers.append(local_optimum(model, np.zeros(150, np.int32), seed=5, restarts=6).codes)
    assert np.array_equal(*answers)


def test_alignment_keeps_the_names_of_the_reference():
    graph = as_graph(np.zeros((6, 6)))
    reference = Partition(graph, np.array([2, 2, 0, 0, 1, -1], np.int32), ["a", "b", "c"])
    other = Partition(graph, np.array([0, 0, 1, 1, 2, 2], np.int32))
    assert aligned(other, reference).label_array().tolist() == ["c", "c", "a", "a", "b", "b"]


@pytest.mark.parametrize(
    ("names", "codes", "expected"),
    [
        (["a", "b", "new1"], [3, 3, 0, 1, 2, 2], ["a", "a", "b", "new2", "new1", "new1"]),
        ([-1, 7, 3], [3, 3, 0, 1, 2, 2], [-1, -1, 7, 8, 3, 3]),
        ([0.5, 3.0, 1.0], [3, 3, 0, 1, 2, 2], [0.5, 0.5, 3.0, 4.0, 1.0, 1.0]),
        (["a", "b", "c"], [1, 1, 1, 0, 0, 0], ["a", "a", "a", "c", "c", "c"]),
        (["a", "b", "c"], [-1, -1, -1, -1, 0, 0], ["outlier"] * 4 + ["c", "c"]),
    ],
)
def test_names_are_kept_when_clusters_appear_or_vanish(names, codes, expected):
    graph = as_graph(np.zeros((6, 6)))
    reference = Partition(graph, np.array([0, 0, 1, 1, 2, 2], np.int32), names)
    found = aligned(Partition(graph, np.array(codes, np.int32)), reference).label_array().tolist()
    found[2:4] = sorted(found[2:4], key=expected.index)  # Either half may keep the name.
    assert list(map(repr, found)) == list(map(repr, expected))


def test_a_new_cluster_moves_only_its_own_vertices():
    labels = ["T"] * 10 + ["B"] * 5 + ["N"] * 5
    result = certify(nx.ring_of_cliques(4, 5), labels, model="modularity")
    assert list(result.moves.values()) == [("T", "new1")] * 5
