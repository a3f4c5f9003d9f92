"""Proving a planted partition optimal.

`sbmcert.certify` runs with its defaults on graphs from the random models, with b = 1 and shuffled
ids, and ends in a proof. The peers build the same certificate in SciPy and estimate its least
eigenvalue, which proves nothing. "Graph" starts from `as_graph`, as the peers start from their
matrix; "matrix" starts from that SciPy matrix, so it includes copying it and checking its symmetry.

- LOBPCG has a Jacobi preconditioner and stops at a residual of 0.01. "Loose" is in single precision
  and stops at a residual of 1, 7% of the eigenvalue: about the least work that shows its sign.
- `eigsh` has its default settings.

The tables give the memory of a graph and of a proof; the speed of the sparse product, as bytes of
indices and rows that it loads, beside a streaming read on as many threads; and how often each
closed form holds, over 200 graphs at n = 600.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import sbmcert
from bench import peers
from bench.harness import Bench, measure
from sbmcert import _core
from sbmcert.models import build_model
from sbmcert.search.ladder import certificate_holds

MANY = {
    "three clusters, a = 12": ("multisection", {"a": 12, "clusters": 3}),
    "ten clusters, a = 28": ("multisection", {"a": 28, "clusters": 10}),
    "10% outliers, a = 18": ("general", {"a": 18, "rho": [0.4, 0.25, 0.25]}),
}
RATES = {
    "three clusters, a = 9": ("multisection", {"a": 9, "clusters": 3}),
    "five clusters, a = 14": ("multisection", {"a": 14, "clusters": 5}),
    "sizes 300, 180, 120, a = 10": ("multisection", {"a": 10, "sizes": [300, 180, 120]}),
    "sizes 200, 150, 150, 100 outliers, a = 16": ("general", {"a": 16, "sizes": [200, 150, 150]}),
    "sizes 150, 450, a = 5": ("bisection", {"a": 5, "sizes": [150, 450]}),
}


def agree(result, estimate):
    value, products = estimate
    assert result.verdict == "optimal"
    assert value > 0
    return f"proved in {result.spectrum.lanczos_steps} steps; positive after {products} products"


def two_clusters(bench, n):
    drawn = sbmcert.sample("bisection", n=n, a=9, b=1, seed=1)
    matrix, labels, graph = drawn.graph.to_scipy(), drawn.partition.codes, drawn.graph
    single = matrix.astype(np.float32)
    lobpcg = {"LOBPCG": lambda: peers.with_lobpcg(peers.two_cluster_slack(matrix, labels), 0.01)}
    others = {
        "LOBPCG, loose": lambda: peers.with_lobpcg(peers.two_cluster_slack(single, labels), 1),
        "eigsh": lambda: peers.with_eigsh(peers.two_cluster_slack(matrix, labels)),
    }
    title = f"two clusters, a = 9, n = {n:,}"
    timings = bench.race(
        f"{title}, graph",
        partial(sbmcert.certify, graph, labels),
        lobpcg | others,
        agree,
        repeats=3 if n > 10**5 else 7,
    )
    if n >= 10**5:
        bench.race(
            f"{title}, matrix", partial(sbmcert.certify, matrix, labels), lobpcg, agree, repeats=7
        )
        bench.race(
            f"{title}, graph",
            partial(sbmcert.certify, graph, labels, threads=1),
            lobpcg,
            agree,
            threads=1,
            repeats=3,
        )
        sparse_product(bench, graph)
    return timings


def sparse_product(bench, graph):
    threads, block = _core.thread_count(), np.ones((graph.n, 8), np.float32)
    seconds = measure(lambda: _core.multiply(graph.core, block)).median
    parts = [np.ones(2**25, np.int64) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        read = 2**28 * threads / measure(lambda: list(pool.map(np.max, parts))).median / 1e9
    loaded = 36 * graph.core.entries / seconds / 1e9
    row = {"n": graph.n, "ns per entry": 1e9 * seconds / graph.core.entries, "loaded, GB/s": loaded}
    bench.record(
        "The sparse product", row | {"streaming read, GB/s": read, "share": f"{loaded / read:.0%}"}
    )


def scaling(bench, n):
    drawing = measure(lambda: sbmcert.sample("bisection", n=n, a=9, b=1, seed=2), repeats=1)
    graph, labels = drawing.answer.graph, drawing.answer.partition.codes
    proof, core = measure(partial(sbmcert.certify, graph, labels), repeats=3), graph.core
    assert proof.answer.verdict == "optimal"
    bench.record(
        "Time and memory per edge",
        {
            "n": n,
            "edges": graph.m,
            "seconds": proof.median,
            "ns per edge": 1e9 * proof.median / graph.m,
            "graph, bytes per edge": (core.neighbours.nbytes + core.weights.nbytes) / graph.m,
            "proof, peak bytes per vertex": (proof.peak_mib or 0) * 2**20 / n,
            "drawing the graph, peak MiB": drawing.peak_mib,
        },
    )


def many_clusters(bench, title, drawn):
    matrix, codes = drawn.graph.to_scipy(), drawn.partition.codes
    outlier = -1 if drawn.partition.outliers else None
    bench.race(
        title,
        partial(sbmcert.certify, drawn.graph, codes, outlier_label=-1),
        {"LOBPCG": lambda: peers.with_lobpcg(peers.product_slack(matrix, codes, outlier), 0.01)},
        agree,
        repeats=3,
    )


def rates(bench, trials):
    for title, (name, options) in RATES.items():
        proved = {"paper": 0, "dual": 0}
        for seed in range(1000, 1000 + trials):
            drawn = sbmcert.sample(name, n=600, b=1, seed=seed, **options)
            model = build_model(drawn.graph, {"model": name}, drawn.partition)
            for rung in proved:
                proved[rung] += certificate_holds(model, drawn.partition, rung)
        shares = {rung: f"{count / trials:.1%}" for rung, count in proved.items()}
        bench.record("Planted partitions proved", {"case": title, **shares})


def run(bench: Bench) -> None:
    sizes = [10**3, 10**4, 10**5, 10**6][: 4 if bench.full else 3]
    for n in sizes:
        two_clusters(bench, n)
    for title, (name, options) in MANY.items():
        n = 10**6 if bench.full else 30_000
        many_clusters(
            bench, f"{title}, n = {n:,}", sbmcert.sample(name, n=n, b=1, seed=1, **options)
        )
    for n in (10**6, 5 * 10**6) if bench.full else (10**5,):
        scaling(bench, n)
    rates(bench, 200 if bench.full else 20)
