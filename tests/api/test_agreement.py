"""The searches, the SDP as cvxpy solves it, and the certificates must tell one story."""

import numpy as np
import pytest
from brute_force import MODEL_NAMES, random_problem

import sbmcert
from sbmcert.ml import exhaustive, local_swap
from sbmcert.search.ladder import certificate_holds

TWO_CLUSTERS = ("bisection", "penalized", "censored", "maxcut")


def together(partition):
    codes = partition.codes
    return (codes[:, None] == codes) & (codes >= 0)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_local_is_below_exhaustive_is_below_the_sdp(name):
    for seed, weights in enumerate(["unit", "signed", "real", "integer"]):
        matrix, options = random_problem(np.random.default_rng(seed), name, 10, weights)
        local, best = local_swap(matrix, **options), exhaustive(matrix, **options)
        sdp = sbmcert.solve_sdp(matrix, solver="scs", **options)
        assert local.objective <= best.objective + 1e-12
        assert best.objective <= sdp.upper_bound
        assert sdp.upper_bound == pytest.approx(sdp.value, rel=1e-2, abs=1e-2)


@pytest.mark.parametrize(
    ("name", "setting", "options"),
    [
        ("bisection", {"a": 6, "b": 0.5}, {}),
        ("bisection", {"a": 7, "b": 0.5, "rho": 1 / 3}, {}),
        ("penalized", {"a": 7, "b": 0.5, "rho": 1 / 3}, {"penalty": 0.3}),
        ("penalized", {"a": 8, "b": 0.3, "clusters": 3}, {"penalty": 0.35, "clusters": 3}),
        ("censored", {"a": 4, "epsilon": 0.05}, {}),
        ("multisection", {"a": 8, "b": 0.5, "clusters": 3}, {}),
        ("multisection", {"a": 8, "b": 0.3, "sizes": [12, 10, 8]}, {}),
        ("general", {"a": 8.5, "b": 0.3, "sizes": [12, 12]}, {}),
        (
            "general-penalized",
            {"a": 8.5, "b": 0.3, "sizes": [12, 12]},
            {"penalty": 0.3, "inlier_penalty": 3},
        ),
    ],
)
def test_a_certificate_means_that_cvxpy_returns_the_partition(name, setting, options):
    certified = 0
    for seed in range(4):
        drawn = sbmcert.sample(name, n=30, seed=seed, **setting)
        sdp = sbmcert.solve_sdp(drawn.graph, drawn.partition, model=name, solver="scs", **options)
        if certificate_holds(sdp.formulation, drawn.partition, "dual"):
            certified += 1
            assert np.abs(sdp.matrix - together(drawn.partition)).max() < 0.01
    assert certified


@pytest.mark.parametrize("name", TWO_CLUSTERS)
def test_for_two_clusters_the_certificate_holds_exactly_when_the_sdp_is_tight(name):
    outcomes = set()
    for seed in range(16):
        # Real weights keep clear of ties, at which the SDP is tight but not strictly so.
        like = "bisection" if name == "penalized" else name
        matrix, options = random_problem(np.random.default_rng(seed), like, 12, "tiny")
        matrix *= 1e9
        if name == "censored":
            matrix *= np.where(matrix > 1.7, -1, 1)
        if name == "penalized":
            options = {"model": name, "penalty": matrix.mean()}
        best = exhaustive(matrix, **options)
        if best.ties == 1:
            solution = sbmcert.solve_sdp(matrix, solver="scs", **options).matrix
            tight = bool(np.abs(solution - together(best.partition)).max() < 1e-4)
            assert certificate_holds(best.formulation, best.partition, "dual") == tight
            outcomes.add(tight)
    assert outcomes == {True, False}
