"""Whatever the checker is handed, its bound holds for every competitor that brute force lists."""

import math

import numpy as np
import pytest
from brute_force import OUT, random_problem, scores

import sbmcert
from sbmcert.bounds.sdp.pool import decision_cuts
from sbmcert.checker.bounds import FAILURE_PROBABILITY, Checker
from sbmcert.checker.cuts import COEFFICIENTS, FIRST, SECOND, Cuts, Kind, limits
from sbmcert.checker.dual import Blocks, DualPoint
from sbmcert.checker.reductions import Components, Followers
from sbmcert.checker.slack import Slack
from sbmcert.checker.verdict import edgewise_bound
from sbmcert.core.options import MODEL_NAMES
from sbmcert.io import as_partition
from sbmcert.models import build_model
from sbmcert.search.reduce import reduce


def problem(name, seed, weights="real", n=6):
    rng = np.random.default_rng(seed)
    matrix, options = random_problem(rng, name, n, weights)
    model = build_model(sbmcert.as_graph(matrix), options)
    values = {
        labels: float(score) / model.unit for labels, score in scores(matrix, **options).items()
    }
    return rng, model, values


def matrix_y(relaxation, labels):
    z = np.array([[a == b != OUT for b in labels] for a in labels], dtype=float)
    return (z - relaxation.share) / (1 - relaxation.share)


def random_dual(rng, relaxation, anchor):
    n, kinds = (
        relaxation.n,
        [Kind.TRANSITIVE, Kind.FLOOR] + [Kind.PIGEONHOLE] * relaxation.two_sided,
    )
    dual = DualPoint(
        rng.normal(1, 1, n),
        0.0 if relaxation.size is None else rng.normal() / 4,
        0.0 if relaxation.trace is None else rng.normal(),
        rng.normal(size=n) / 4 if relaxation.balanced else None,
        cuts=Cuts(
            rng.choice(kinds, 4).astype(np.int32),
            rng.integers(0, n, (4, 3), np.int32),
            rng.random(4),
        ),
        anchor=anchor,
        centred=rng.random() < 0.5,
    )
    if anchor is not None:
        factors = rng.random((n, anchor.groups)) / 4
        factors[np.arange(n), anchor.codes] = 1
        dual.blocks = Blocks(factors, np.ones((anchor.groups,) * 2) if rng.random() < 0.5 else None)
    return dual


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize("seed", range(4))
def test_the_dual_value_less_the_slack_bounds_each_competitor(name, seed):
    rng, model, values = problem(name, seed)
    relaxation, checker = model.relaxation, Checker(seed, deterministic=seed % 2 == 0)
    for labels in [None, *(list(values)[at] for at in rng.integers(len(values), size=3))]:
        slack = Slack(
            relaxation, random_dual(rng, relaxation, labels and as_partition(model.graph, labels))
        )
        s = slack.operator.apply(np.eye(relaxation.n), False)
        for competitor, value in values.items():
            paid = relaxation.scale * np.sum(s * matrix_y(relaxation, competitor))
            assert value <= slack.value_bound() - paid + 1e-9
        assert max(values.values()) <= checker.bound(slack, precision=0.01).value < math.inf
    assert max(values.values()) <= edgewise_bound(model).value


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_the_runner_up_bound_holds_for_every_other_competitor(name):
    proved = 0
    for seed in range(40):
        _, model, values = problem(name, seed, "integer")
        best = max(values, key=values.get)
        anchor = as_partition(model.graph, best)
        others = [value for labels, value in values.items() if labels != best]
        if not anchor.clusters:
            continue
        for dual in [*model.paper_duals(anchor), *model.tuned_duals(anchor)]:
            bound = Checker(seed, deterministic=True).bound(Slack(model.relaxation, dual))
            assert max(others) <= bound.runner_up
            proved += bound.runner_up < values[best]
    assert proved


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize("seed", range(3))
def test_branches_keep_every_competitor_and_its_value(name, seed):
    rng, model, values = problem(name, seed)
    for labels in (list(values)[at] for at in rng.integers(len(values), size=8)):
        relaxation, y = model.relaxation, matrix_y(model.relaxation, labels)
        while relaxation.sole_candidate() is None:
            i, j = sorted(rng.choice(relaxation.n, 2, replace=model.allows_outliers).tolist())
            relaxation = relaxation.branch((i, j), together=y[i, j] > 0.99)
            if relaxation.n < len(y):
                y = np.delete(np.delete(y, j, 0), j, 1)
            c = model.sign * relaxation.graph.to_scipy().toarray() + relaxation.loops * np.eye(
                len(y)
            )
            c -= model.penalty * np.outer(relaxation.mass, relaxation.mass)
            assert relaxation.offset + relaxation.scale * np.sum(c * y) == pytest.approx(
                values[labels]
            )
            if relaxation.size is not None:
                assert relaxation.count @ y @ relaxation.count == pytest.approx(relaxation.size)
            cuts = decision_cuts(relaxation)
            left = COEFFICIENTS[cuts.kinds] * y[cuts.vertices[:, FIRST], cuts.vertices[:, SECOND]]
            assert np.all(left.sum(axis=1) <= limits(relaxation)[cuts.kinds] + 1e-12)
            assert relaxation.bound_by_decisions() >= values[labels]
        assert relaxation.bound_by_decisions() == pytest.approx(values[labels])


@pytest.mark.parametrize("name", ["censored", "maxcut"])
@pytest.mark.parametrize("weights", ["signed", "real"])
def test_reductions_keep_the_optimum(name, weights):
    removed = 0
    for seed in range(25):
        rng, model, values = problem(name, seed, weights, n=8)
        reduced, _ = reduce(model.relaxation, rng)
        removed += 8 - reduced.n
        sides = (np.arange(2**reduced.n)[:, None] >> np.arange(reduced.n) & 1).astype(np.int32)
        kept = [model.value(as_partition(model.graph, reduced.expand(codes))) for codes in sides]
        assert max(kept) == pytest.approx(max(values.values()))
    assert removed > 25


def complete_graph(**options):
    return build_model(sbmcert.as_graph(1 - np.eye(4)), options).relaxation


@pytest.mark.parametrize(
    ("reduction", "options", "message"),
    [
        (Followers(np.int32([0, 0, 2, 3])), {"model": "maxcut"}, "does not dominate"),
        (Followers(np.int32([1, 0, 2, 3])), {"model": "maxcut"}, "lead themselves"),
        (Components(np.int32([0, 0, 2, 2])), {"model": "maxcut"}, "share an edge"),
        (Components(np.int32([0, 0, 0, 0])), {"model": "bisection"}, "no reductions"),
    ],
)
def test_an_inexact_reduction_is_refused(reduction, options, message):
    with pytest.raises(ValueError, match=message):
        reduction.apply(complete_graph(**options))


def one_cut(kind, vertices=(0, 1, 2), multiplier=1.0):
    return {"cuts": Cuts(np.int32([kind]), np.int32([vertices]), np.array([multiplier]))}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (one_cut(Kind.PIGEONHOLE), "two sides"),
        (one_cut(Kind.APART), "decision"),
        (one_cut(Kind.INLIER), "decision"),
        (one_cut(-1), "no known kind"),
        (one_cut(Kind.FLOOR, (0, -1, 2)), "does not exist"),
        (one_cut(Kind.FLOOR, multiplier=-1.0), "negative"),
        (one_cut(Kind.FLOOR, multiplier=math.nan), "not finite"),
        ({"size_multiplier": 1.0}, "does not have"),
        ({"trace_multiplier": 1.0}, "does not have"),
        ({"balance_multipliers": np.ones(4)}, "balance"),
    ],
)
def test_a_multiplier_of_a_constraint_that_does_not_hold_is_refused(parts, message):
    with pytest.raises(ValueError, match=message):
        Slack(complete_graph(model="penalized", clusters=3), DualPoint(np.ones(4), **parts))


def test_many_checks_share_one_failure_budget_and_never_a_start():
    drawn = sbmcert.sample("bisection", n=60, a=9, b=1, seed=0)
    model = build_model(drawn.graph, {}, drawn.partition)
    slack = Slack(model.relaxation, next(model.paper_duals(drawn.partition)))
    real, draws = slack.operator, []

    class Spy:
        residual = real.residual

        def bound_least_eigenvalue(self, *arguments):
            draws.append(arguments[:2])
            return real.bound_least_eigenvalue(*arguments)

    slack.operator, checker = Spy(), Checker(0, deterministic=False)
    for _ in range(300):
        checker.bound(slack)
    assert sum(probability for probability, _ in draws) <= FAILURE_PROBABILITY
    assert len({seed for _, seed in draws}) == 300
