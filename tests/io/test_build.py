from collections import defaultdict

import numpy as np
import pytest

from sbmcert import _core
from sbmcert.core.graph import Graph
from sbmcert.core.runtime import ThreadLimit

MERGE = {None: max, "max": max, "sum": sum, "mean": lambda weights: sum(weights) / len(weights)}


@pytest.mark.parametrize(("n", "m"), [(1, 3), (7, 0), (30, 400), (3000, 70_000), (300_000, 900)])
@pytest.mark.parametrize("duplicates", MERGE)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_builder_agrees_with_a_dict_of_pairs(n, m, duplicates, weighted):
    random = np.random.default_rng(n)
    sources, targets = (random.random((2, m)) ** 2 * n).astype(np.int32)
    weights = random.integers(-2, 3, m).astype(float) if weighted else np.ones(m)
    listed = defaultdict(list)
    for i, j, weight in zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True):
        if i != j:
            listed[min(i, j), max(i, j)].append(weight)
    merged = {pair: MERGE[duplicates](values) for pair, values in listed.items()}
    conflicts = sorted(pair for pair, values in listed.items() if len(set(values)) > 1)

    blocks = [np.array_split(column, 3) for column in (sources, targets, weights)]
    core, report = _core.graph_from_edges(
        n, *blocks[:2], blocks[2] if weighted else None, duplicates
    )

    found = {(i, j): w for i, j, w in zip(*(c.tolist() for c in Graph(core).edges()), strict=True)}
    assert found == {pair: weight for pair, weight in merged.items() if weight}
    values = core.weights if core.weighted else None
    assert _core.graph_from_rows(np.int32(core.offsets), core.neighbours, values) is not None
    assert report.loops == np.count_nonzero(sources == targets)
    assert report.repeats == sum(len(values) - 1 for values in listed.values())
    assert report.zeros == sum(weight == 0 for weight in merged.values())
    assert report.conflicts == len(conflicts)
    assert tuple(report.first_conflict) == (conflicts[0] if conflicts else (-1, -1))


def test_order_direction_and_threads_do_not_change_a_sum():
    random = np.random.default_rng(1)
    sources, targets = random.integers(300, size=(2, 200_000), dtype=np.int32)
    weights, order = random.normal(size=200_000), random.permutation(200_000)
    with ThreadLimit(1):
        one, _ = _core.graph_from_edges(300, [sources], [targets], [weights], "sum")
    with ThreadLimit(3):
        other, _ = _core.graph_from_edges(
            300, [targets[order]], [sources[order]], [weights[order]], "sum"
        )
    assert np.array_equal(one.neighbours, other.neighbours)
    assert np.array_equal(one.weights, other.weights)


@pytest.mark.parametrize(("target", "weight"), [(-1, 1), (3, 1), (1, np.nan), (1, np.inf)])
def test_bad_edges_are_refused(target, weight):
    with pytest.raises(ValueError, match=r"outside|finite"):
        _core.graph_from_edges(3, [np.int32([0])], [np.int32([target])], [np.float64([weight])])
