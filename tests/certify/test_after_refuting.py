"""One call gives three figures: the given partition's, the best found, and the most possible."""

import networkx as nx
import pytest

import sbmcert

# Brandes et al., On Modularity Clustering (2008).
KARATE_MAXIMUM = 0.4197896


def test_certify_goes_on_to_prove_the_optimum():
    graph = nx.karate_club_graph()
    result = sbmcert.certify(graph, "club", model="modularity", unweighted=True)
    assert (result.verdict, result.relative_gap, result.stopped) == ("suboptimal", 0, None)
    assert result.best_objective == pytest.approx(KARATE_MAXIMUM, abs=1e-7)
    assert result.upper_bound == pytest.approx(KARATE_MAXIMUM, abs=1e-7)


def test_every_component_is_improved_and_proved():
    graph = nx.disjoint_union_all([nx.karate_club_graph()] * 3)
    options = {"model": "modularity", "unweighted": True, "resolution": 3}
    result = sbmcert.certify(graph, [0] * len(graph), **options)
    # Three copies at three times the resolution have the optimum of one.
    assert result.best_objective == pytest.approx(KARATE_MAXIMUM, abs=1e-7)
    assert result.upper_bound == pytest.approx(KARATE_MAXIMUM, abs=1e-7)


def test_a_refused_ending_is_found_before_any_work(tmp_path):
    with pytest.raises(sbmcert.InputError, match=r"not \.npy"):
        sbmcert.recover(tmp_path / "missing.edges", output=tmp_path / "labels.npy")
