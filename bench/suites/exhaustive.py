"""Exhaustive search.

`sbmcert.ml.exhaustive` against two NumPy enumerations of the same splits, on one random graph with
a = 4 and b = 1. "In batches" builds the sign vectors 65,536 at a time and takes their quadratic
forms with one matrix product. "By halves" is the fastest that we could write: it enumerates each
half of the vertices alone and joins them with a matrix product, as sbmcert's tables do. Both use
single precision, fix one vertex to halve the work, and form only splits of the right sizes. All
must agree on the optimum and on the number of ties.
"""

from functools import partial

import numpy as np

import sbmcert
from bench.harness import Bench, measure


def signs(numbers, width):
    bits = np.unpackbits(
        numbers.view(np.uint8).reshape(-1, 4), axis=1, count=width, bitorder="little"
    )
    return 1 - 2 * bits.astype(np.float32)


def forms(vectors, matrix):
    return np.einsum("ij,ij->i", vectors @ matrix, vectors)


def optimum(batches):
    """The greatest value in some arrays, and how often it occurs."""
    best, ties = -np.inf, 0
    for values in batches:
        if (top := values.max()) >= best:
            best, ties = top, np.count_nonzero(values == top) + ties * (top == best)
    return float(best), int(ties)


def in_batches(matrix, balanced):
    n = len(matrix)
    numbers = np.arange(2 ** (n - 1), dtype=np.uint32)
    if balanced:
        numbers = numbers[np.bitwise_count(numbers) == n // 2]
    starts = range(0, len(numbers), 2**16)
    return optimum(forms(signs(numbers[at : at + 2**16], n), matrix) for at in starts)


def by_halves(matrix, balanced):
    half = len(matrix) // 2
    left = signs(np.arange(2**half, dtype=np.uint32), half)
    right, ones = left[: len(left) // 2], np.ones(len(left), np.float32)
    # Two more columns make one product add up all three terms.
    first = np.column_stack(
        [2 * left @ matrix[:half, half:], forms(left, matrix[:half, :half]), ones]
    )
    second = np.column_stack([right, ones[: len(right)], forms(right, matrix[half:, half:])])
    if balanced:
        sums = left.sum(axis=1), right.sum(axis=1)
        return optimum(first[sums[0] == -s] @ second[sums[1] == s].T for s in np.unique(sums[1]))
    return optimum(first[at : at + 128] @ second.T for at in range(0, len(first), 128))


def compare(ours, theirs):
    form, ties = theirs
    assert (ours.objective, ours.ties) == (ours.partition.graph.m / 2 + form / 4, ties)
    return f"optimum {ours.objective:g}, reached {ties} times"


def run(bench: Bench) -> None:
    for n in (24, 32) if bench.full else (24,):
        graph = sbmcert.sample(n=n, a=4, b=1).graph
        for model, sign in (("bisection", 1), ("maxcut", -1)):
            problem = sign * graph.to_scipy().toarray().astype(np.float32), model == "bisection"
            peers = {"NumPy, in batches": partial(in_batches, *problem)} if n <= 24 else {}
            peers["NumPy, by halves"] = partial(by_halves, *problem)
            ours = partial(sbmcert.ml.exhaustive, graph, model=model)
            bench.race(f"{model}, n = {n}", ours, peers, compare)

    for n, options in (
        (36, {"model": "bisection"}),
        (40 if bench.full else 34, {"model": "bisection"}),
        (36 if bench.full else 32, {"model": "maxcut"}),
        (24 if bench.full else 21, {"model": "multisection", "clusters": 3}),
        (24 if bench.full else 20, {"model": "general", "sizes": [8, 6]}),
        (16 if bench.full else 14, {"model": "modularity"}),
    ):
        graph = sbmcert.sample("penalized", n=n, a=4, b=1).graph
        timing = measure(partial(sbmcert.ml.exhaustive, graph, **options), repeats=1)
        row = {"Model": options["model"], "n": n, "Candidates": timing.answer.candidates}
        bench.record("Reach", row | {"Seconds": round(timing.median, 2)})
