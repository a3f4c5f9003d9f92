"""Bounds on the modularity of generated graphs, of up to a million vertices.

The method is that for real networks. The blobs are 12 Gaussians in 10 dimensions, with each point
joined to its 10 nearest by a weight exp(-(distance/mean distance)²). The geometric graph joins
close points of a square, 10 to each on average. In planted clusters, a vertex has about 40
neighbours in its own and 2 anywhere.
"""

from functools import partial

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree

import sbmcert
from bench.gaps import gap_row
from bench.harness import Bench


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


def run(bench: Bench) -> None:
    limit, scale = (60, 1) if bench.full else (1, 20)
    modularity = partial(gap_row, bench, "Generated graphs", model="modularity", time_limit=limit)
    modularity("blobs", blobs(20_000 // scale))
    if bench.full:
        modularity("blobs", blobs(20_000), time_limit=5)
        modularity("blobs", blobs(100_000))
    modularity("geometric", geometric(1_000_000 // scale))
    for clusters in (20, 100) if bench.full else (20,):
        modularity(f"{clusters} planted clusters", planted(100_000 // scale, clusters))
