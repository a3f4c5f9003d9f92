"""Every model's objective and competitors, written slowly from their definitions."""

import functools
import itertools
from fractions import Fraction

import numpy as np

OUT = "outlier"
# The other models are tested against the libraries that define them, in tests/models.
MODEL_NAMES = (
    *("bisection", "multisection", "penalized", "censored", "maxcut"),
    *("general", "general-penalized", "modularity"),
)


def partitions(n, most=None, outliers=False):
    """Each partition of 0..n-1 once, as a tuple of labels."""

    def extend(prefix, used):
        if len(prefix) == n:
            yield prefix
            return
        for label in range(used + 1 if most is None else min(used + 1, most)):
            yield from extend((*prefix, label), max(used, label + 1))
        if outliers:
            yield from extend((*prefix, OUT), used)

    return extend((), 0)


def sizes_of(labels):
    labels = list(labels)
    return sorted(labels.count(label) for label in set(labels) - {OUT})


def competitors(n, model, sizes=None, clusters=2, **_):
    if model in ("bisection", "multisection", "general"):
        every = partitions(n, len(sizes), outliers=model == "general")
        return [labels for labels in every if sizes_of(labels) == sorted(sizes)]
    if model in ("modularity", "general-penalized"):
        return list(partitions(n, outliers=model == "general-penalized"))
    return list(partitions(n, clusters))


def as_typed(numbers):
    """The decimals that were typed, if all are short, and otherwise the doubles as they are."""
    numbers = [float(x) for x in numbers]
    short = [float(f"{x:.15g}") == x for x in numbers]
    pairs = list(zip(numbers, short, strict=True))
    if all(is_short or (x.is_integer() and abs(x) < 2**64) for x, is_short in pairs):
        return [Fraction(repr(x) if is_short else x) for x, is_short in pairs]
    return [Fraction(x) for x in numbers]


@functools.lru_cache(8)
def exact_weights(n, content):
    matrix, pairs = np.frombuffer(content).reshape(n, n), list(itertools.combinations(range(n), 2))
    return dict(zip(pairs, as_typed(matrix[pair] for pair in pairs), strict=True))


def objective(matrix, labels, model, penalty=0, inlier_penalty=0, resolution=1, **_):
    """The exact objective, as a Fraction."""
    labels = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    weight = exact_weights(len(matrix), matrix.astype(float).tobytes())
    penalty, inlier_penalty, resolution = (
        as_typed([x])[0] for x in (penalty, inlier_penalty, resolution)
    )
    together = [(i, j) for i, j in weight if labels[i] == labels[j] != OUT]
    inside, total = sum(weight[pair] for pair in together), sum(weight.values())
    sizes = sizes_of(labels)
    if model == "maxcut":
        return total - inside
    if model == "penalized":
        return inside - penalty * len(together)
    if model == "general-penalized":
        squares = sum(size**2 for size in sizes)
        return inside - (inlier_penalty * sum(sizes) + penalty * squares) / 2
    if model == "modularity":
        volumes = [
            sum(w * ((labels[i] == k) + (labels[j] == k)) for (i, j), w in weight.items())
            for k in set(labels)
        ]
        return inside / total - resolution * sum(v * v for v in volumes) / (2 * total) ** 2
    return inside


def scores(matrix, **options):
    """The exact objective of every competitor."""
    return {
        labels: objective(matrix, labels, **options)
        for labels in competitors(len(matrix), **options)
    }


WEIGHTS = {
    "unit": lambda rng, shape: np.ones(shape),
    "signed": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    "integer": lambda rng, shape: rng.integers(1, 6, shape).astype(float),
    "decimal": lambda rng, shape: rng.integers(1, 6, shape) / 10,
    "real": lambda rng, shape: rng.normal(0.5, 1, shape),
    "tiny": lambda rng, shape: 1e-9 * rng.uniform(0.5, 2, shape),
    "huge": lambda rng, shape: 1e9 * rng.uniform(0.5, 2, shape),
    "wide": lambda rng, shape: 10 ** rng.uniform(-9, 9, shape),
}


def random_problem(rng, model, n, weights="unit"):
    """A small graph with more or less planted structure, and options for the model."""
    clusters = 2 if model in ("bisection", "censored", "maxcut") else int(rng.integers(2, 4))
    groups = clusters + model.startswith("general")
    if model == "general" and rng.random() < 0.3:
        clusters, groups = 1, 2
    planted = np.arange(n) % groups
    if rng.random() < 0.5:
        planted[groups:] = rng.integers(0, groups, n - groups)
    planted = rng.permutation(planted)
    same = (planted[:, None] == planted) & (planted < clusters)
    p, q = [(0.95, 0.05), (0.8, 0.2), (0.5, 0.5), (0.25, 0.1)][rng.integers(4)]
    present = rng.random((n, n)) < np.where(same ^ (model == "maxcut"), p, q)
    present[0, 1] = True
    matrix = np.triu(present * WEIGHTS[weights](rng, (n, n)), 1)
    if model == "modularity":
        matrix = np.abs(matrix)
    typical = float(np.median(np.abs(matrix[matrix != 0])))
    price = typical * float(rng.choice([0.5, 0.25, rng.uniform(0.1, 0.7)]))
    options = {
        "bisection": {"sizes": np.bincount(planted).tolist()},
        "multisection": {"sizes": np.bincount(planted).tolist()},
        "general": {"sizes": np.bincount(planted)[:clusters].tolist()},
        "penalized": {"clusters": clusters, "penalty": price},
        "general-penalized": {"penalty": price, "inlier_penalty": typical * rng.uniform(0, 1)},
        "modularity": {"resolution": float(rng.choice([1, 1, 0.5, 1.37]))},
    }.get(model, {})
    return matrix + matrix.T, {"model": model, **options}
