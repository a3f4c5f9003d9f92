import networkx as nx
import numpy as np
import pytest
from brute_force import MODEL_NAMES, objective, random_problem, scores

import sbmcert
from sbmcert.core.errors import InputError, TooLargeError
from sbmcert.ml import exhaustive, local_swap


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_objectives_are_those_of_the_labels(name):
    matrix, options = random_problem(np.random.default_rng(7), name, 6, "integer")
    values = scores(matrix, **options)
    best, local = exhaustive(matrix, **options), local_swap(matrix, **options)
    for found in (best, local):
        exact = objective(matrix, found.labels.tolist(), **options)
        assert found.objective == pytest.approx(float(exact))
    assert best.objective == pytest.approx(float(max(values.values())))
    assert best.candidates == len(values)


def test_a_ring_has_as_many_best_bisections_as_diameters():
    found = exhaustive(nx.cycle_graph(20), model="bisection")
    assert (found.objective, found.ties, found.candidates) == (18, 10, 92378)


@pytest.mark.parametrize(
    ("n", "options", "count"),
    [
        (60, {"model": "bisection"}, "5.9e16"),
        (30, {"model": "modularity"}, "8.5e23"),
        (5000, {"model": "maxcut"}, "7.1e1504"),
        (5000, {"sizes": [1, 4999]}, "5,000"),
    ],
)
def test_a_hopeless_search_is_refused_with_its_count(n, options, count):
    with pytest.raises(TooLargeError, match=f"{count} candidates"):
        exhaustive(nx.path_graph(n), **options)


def test_local_swap_mends_labels_under_their_own_names():
    graph = nx.relabel_nodes(nx.barbell_graph(5, 0), lambda i: f"v{i}")
    right = {f"v{i}": "left" if i < 5 else "right" for i in range(10)}
    found = local_swap(graph, right | {"v0": "right", "v9": "left"})
    assert (found.labels, found.objective) == (right, 20)


def test_local_swap_keeps_labels_that_only_have_ties():
    labels = dict(enumerate("aaaabbbb"))
    assert local_swap(nx.cycle_graph(8), labels).labels == labels


def test_an_open_penalty_is_the_same_in_both_searches():
    graph = sbmcert.sample(n=20, a=5, b=1).graph
    best, local = exhaustive(graph, clusters=2), local_swap(graph, clusters=2)
    assert (best.penalty, best.objective) == (local.penalty, local.objective)


def test_bad_options_are_refused():
    with pytest.raises(InputError, match="restarts"):
        local_swap(nx.path_graph(4), restarts=-1)
    with pytest.raises(TypeError, match="size"):
        exhaustive(nx.path_graph(4), size=[2, 2])
