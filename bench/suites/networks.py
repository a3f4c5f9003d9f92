"""Bounds on real networks, of a thousand to a million vertices.

`sbmcert.recover` runs with its default options, so for a minute at most, unless the row gives
another limit. *Gap* is (bound - objective)/objective; for `correlation` it is a share of the
frustration. *Proof* is what gave the bound, for the largest part. *Verify* is the time to recheck
the saved certificate.

The blobs are 12 Gaussians in 10 dimensions, with each point joined to its 10 nearest by a weight
exp(-(distance/mean distance)²). The geometric graph joins close points of a square, 10 to each on
average. CPM is at 1, 10 and 100 times the graph's density.

The peer is HiGHS on the LP with all triangle inequalities, which is what a flow approaches. It adds
the most violated inequalities round by round, and starts each round from the last basis. Any round
gives a bound. It stops when none is violated, or at its cap. sbmcert is then timed to the same
bound or a better one, as the least of the time limits 0.05 s, 0.1 s, 0.2 s, ... that gets there. If
the peer solved its LP, the goal is to come within 0.01% of that value.
"""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import highspy
import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree

import sbmcert
from bench.harness import Bench, measure
from sbmcert.checker.parts import Sum

NETWORKS = (
    *("netscience", "power", "PGPgiantcompo", "4elt", "cora", "hep-th", "wing", "astro-ph"),
    *("as-22july06", "ego-Facebook", "email", "celegans_metabolic"),
)
# The best of 2, 8 and 30, on power-494-bus.
NEW_ROWS_PER_VERTEX = 8


def public(bench, name):
    return sbmcert.read_graph(next(bench.data.glob(f"*/{name}.*")))


def blobs(n):
    rng = np.random.default_rng(0)
    points = 1.6 * rng.normal(size=(12, 10))[rng.integers(12, size=n)] + rng.normal(size=(n, 10))
    distances, nearest = (each[:, 1:].ravel() for each in KDTree(points).query(points, 11))
    weights = np.exp(-((distances / distances.mean()) ** 2))
    arcs = coo_array((weights, (np.repeat(np.arange(n), 10), nearest)), shape=(n, n)).tocsr()
    return sbmcert.as_graph(arcs.maximum(arcs.T))


def geometric(n):
    points = np.random.default_rng(0).random((n, 2))
    return from_pairs(n, KDTree(points).query_pairs(np.sqrt(10 / np.pi / n), output_type="ndarray"))


def planted(n, clusters):
    """Each vertex has about 40 neighbours in its cluster and 2 anywhere."""
    rng, size = np.random.default_rng(0), n // clusters
    inside = rng.integers(size, size=(20 * n, 2)) + size * rng.integers(clusters, size=(20 * n, 1))
    return from_pairs(n, np.vstack([inside, rng.integers(n, size=(n, 2))]))


def from_pairs(n, pairs):
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    arcs = coo_array((np.ones(len(pairs)), pairs.T), shape=(n, n))
    return sbmcert.as_graph((arcs + arcs.T).sign())


def solve(graph, **options):
    """The result, and the columns that all tables share."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "proof.npz"
        timing = measure(partial(sbmcert.recover, graph, save_certificate=path, **options), 1)
        result, again = timing.answer, measure(partial(sbmcert.verify, graph, path), 1)
        assert again.answer.upper_bound <= result.upper_bound + 1e-5 * result.gap + 1e-12
        proof = result.proof.proofs[-1] if isinstance(result.proof, Sum) else result.proof
        return result, {
            "Proof": type(proof).__name__.lower(),
            "Seconds": timing.median,
            "MiB": timing.peak_mib,
            "Verify": again.median,
            "Certificate, MB": path.stat().st_size / 1e6,
        }


def gap_row(bench, table, name, graph, **options):
    result, columns = solve(graph, **options)
    row = {"Graph": name, "n": graph.n, "m": graph.m, "Limit, s": options["time_limit"]}
    row |= {"Resolution": options["resolution"]} if "resolution" in options else {}
    row |= {"Objective": result.objective, "Bound": result.upper_bound}
    gap = "proved" if result.verdict == "optimal" else f"{result.relative_gap:.3%}"
    bench.record(table, row | {"Gap": gap} | columns)


def balanced_row(bench, name, parts, time_limit):
    graph = public(bench, name)
    result, columns = solve(graph, model="balanced", clusters=parts, time_limit=time_limit)
    row = {"Graph": name, "Parts": parts, "Cut": result.cut, "Bound": result.lower_bound}
    row["Share"] = f"{result.lower_bound / result.cut:.1%}"
    bench.record("Balanced cuts at 3%", row | columns)


def violated_triangles(together, rng):
    """Rows (i, j, k) with x_ij + x_jk - x_ik > 1: the worst k for each i and j, the worst first."""
    found, excesses = [], []
    for j in range(len(together)):
        near = np.flatnonzero(together[j] > 1e-7)
        if len(near) > 1:
            excess = together[j, near] + together[j, near, None] - together[np.ix_(near, near)] - 1
            np.fill_diagonal(excess, 0)
            worst = (excess + 1e-9 * rng.random(excess.shape)).argmax(axis=1)
            ends = np.sort([near, near[worst]], axis=0)
            found.append(np.column_stack([ends[0], np.full(len(near), j), ends[1]]))
            excesses.append(excess[np.arange(len(near)), worst])
    excess = np.concatenate(excesses)
    order = np.argsort(-excess)[
        : min(int((excess > 1e-6).sum()), NEW_ROWS_PER_VERTEX * len(together))
    ]
    return np.unique(np.vstack(found)[order], axis=0)


def lazy_triangle_lp(graph, cap):
    """A bound on modularity, the seconds at which it came, and whether it is the LP's value.

    A pair that is no edge gets a column only once a row needs it, since it would stay at 0.
    """
    start, rng, n = time.perf_counter(), np.random.default_rng(0), graph.n
    degrees = graph.core.strengths
    total = degrees.sum()
    gains = graph.to_scipy().toarray() - np.outer(degrees, degrees) / total
    column, pairs = np.full((n, n), -1, np.int32), np.empty((0, 2), int)
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)

    def add_columns(wanted):
        nonlocal pairs
        i, k = np.unique(np.sort(wanted[column[tuple(wanted.T)] < 0], axis=1), axis=0).T
        column[i, k] = column[k, i] = len(pairs) + np.arange(len(i))
        solver.addVars(len(i), np.zeros(len(i)), np.ones(len(i)))
        solver.changeColsCost(len(i), column[i, k], -gains[i, k])
        pairs = np.vstack([pairs, np.column_stack([i, k])])

    add_columns(np.argwhere(np.triu(gains, 1) > 0))
    bound, seconds = np.inf, 0.0
    while (left := cap - (time.perf_counter() - start)) > 0:
        solver.setOptionValue("time_limit", solver.getRunTime() + left)
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            break
        bound = (np.trace(gains) - 2 * solver.getObjectiveValue()) / total
        seconds, together = time.perf_counter() - start, np.zeros((n, n))
        together[tuple(pairs.T)] = together[tuple(pairs.T[::-1])] = solver.getSolution().col_value
        i, j, k = (rows := violated_triangles(together, rng)).T
        if not len(rows):
            return bound, seconds, True
        add_columns(rows[:, [0, 2]])
        entries = np.column_stack([column[i, j], column[j, k], column[i, k]]).ravel()
        starts, signs = 3 * np.arange(len(i), dtype=np.int32), np.tile([1.0, 1.0, -1.0], len(i))
        lower, upper = np.full(len(i), -np.inf), np.ones(len(i))
        solver.addRows(len(i), lower, upper, len(entries), starts, entries, signs)
    return bound, seconds, False


def race_highs(bench, name, cap):
    graph = public(bench, name)
    theirs, their_seconds, is_solved = lazy_triangle_lp(graph, cap)
    for limit in 0.05 * 2.0 ** np.arange(11):
        timing = measure(partial(sbmcert.recover, graph, model="modularity", time_limit=limit), 1)
        assert timing.answer.objective <= theirs + 1e-6
        if is_reached := timing.answer.upper_bound <= theirs * (1 + 1e-4 * is_solved):
            break
    row = {"Graph": name, "HiGHS's bound": theirs, "LP solved": "yes" if is_solved else "no"}
    row |= {"HiGHS, s": their_seconds, "Our bound": timing.answer.upper_bound}
    row |= {"Ours, s": timing.median}
    row["Ratio"] = their_seconds / timing.median if is_reached else "not reached"
    bench.record("Against HiGHS on the triangle LP", row)


def run(bench: Bench) -> None:
    full = bench.full
    limit, scale = (60, 1) if full else (1, 20)
    modularity = partial(gap_row, bench, "Modularity", model="modularity", time_limit=limit)
    if bench.data:
        for name in NETWORKS if full else NETWORKS[:2]:
            modularity(name, public(bench, name))
        modularity("power", public(bench, "power"), time_limit=2)
    modularity("blobs", blobs(20_000 // scale))
    if full:
        modularity("blobs", blobs(20_000), time_limit=5)
        modularity("blobs", blobs(100_000))
    modularity("geometric", geometric(1_000_000 // scale))
    for clusters in (20, 100) if full else (20,):
        modularity(f"{clusters} planted clusters", planted(100_000 // scale, clusters))
    if not bench.data:
        return
    for name in ("power", "3elt", "4elt") if full else ("3elt",):
        for parts in (2, 8):
            balanced_row(bench, name, parts, limit)
    for name in ("power", "PGPgiantcompo") if full else ("power",):
        graph = public(bench, name)
        for times in (1, 10, 100):
            resolution = float(f"{times * graph.m / (graph.n * (graph.n - 1) / 2):.1g}")
            gap_row(bench, "CPM", name, graph, model="cpm", resolution=resolution, time_limit=limit)
    reddit = public(bench, "reddit")
    gap_row(bench, "Correlation", "reddit", reddit, model="correlation", time_limit=limit)
    for name in ("power-494-bus", "power", "cora", "email") if full else ("power-494-bus",):
        race_highs(bench, name, cap=120 if full else 3)
