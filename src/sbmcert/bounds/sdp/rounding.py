"""From the solver's vectors to a partition."""

import numpy as np

from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.partition import OUTLIER, Partition
from sbmcert.heuristics.local_search import local_optimum

_MOST_CENTRES = 256


def round_vectors(
    relaxation: Relaxation, vectors: Floats, rng: np.random.Generator, seconds: float
) -> Partition:
    """Cluster the rows, then search locally. Under a limit, the result may be no competitor."""
    if relaxation.two_sided:
        codes = (vectors @ rng.standard_normal(vectors.shape[1]) > 0).astype(np.int32)
    else:
        codes = _nearest_centres(relaxation, vectors, rng)
    seed = int(rng.integers(2**63))
    return local_optimum(
        relaxation.problem, relaxation.competitor(codes), seed=seed, seconds=seconds
    )


def _nearest_centres(relaxation: Relaxation, vectors: Floats, rng: np.random.Generator) -> Indices:
    """Each new centre is a random vertex that is far from all the others."""
    inlier = np.einsum("ij,ij->i", vectors, vectors) > 0.5
    codes = np.full(relaxation.n, OUTLIER, dtype=np.int32)
    nearness = np.where(inlier, -2.0, np.inf)
    halfway = (1 + relaxation.floor) / 2
    for label in range(min(relaxation.clusters or _MOST_CENTRES, _MOST_CENTRES)):
        far = np.flatnonzero(nearness < min(halfway, nearness.min() + 0.2))
        if not len(far):
            break
        products = vectors @ vectors[far[rng.integers(len(far))]]
        closer = products > nearness
        codes[closer], nearness[closer] = label, products[closer]
    return codes
