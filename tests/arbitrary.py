"""Arbitrary small Problems, and their values worked out apart from the package, in rationals."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np
from brute_force import OUT, as_typed, partitions, sizes_of

import sbmcert
from sbmcert.core.exact import Exact
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Limit, Penalty, Problem
from sbmcert.core.weights import Weights

NUMBERS = {
    "ones": lambda rng, n: np.ones(n),
    "whole": lambda rng, n: rng.integers(1, 6, n).astype(float),
    "decimal": lambda rng, n: rng.integers(1, 6, n) / 10,
    "sevenths": lambda rng, n: rng.integers(1, 6, n) / 7,
    "real": lambda rng, n: rng.uniform(0.2, 3, n),
    "large": lambda rng, n: 10.0 ** rng.integers(8, 16) + rng.integers(0, 3, n),
    "powers": lambda rng, n: np.array([float(f"1e{k}") for k in rng.integers(-9, 19, n)]),
    "wide": lambda rng, n: 10 ** rng.uniform(-9, 18, n),
}
CONSTRAINTS = (
    "free",
    "two",
    "three",
    "sizes",
    "outliers",
    "sizes and outliers",
    "one and outliers",
    "limit",
)


@dataclass
class Drawn:
    problem: Problem
    values: dict
    """The exact value of each competitor, by its labels."""

    def partition(self, labels):
        codes = np.array([-1 if label == OUT else label for label in labels], np.int32)
        return Partition(self.problem.graph, codes)

    def value_of(self, partition):
        canonical = Partition.canonical(partition.graph, partition.codes)
        return self.values[tuple(OUT if code < 0 else code for code in canonical.codes.tolist())]


def draw(seed, constraints, numbers, n=6):
    rng = np.random.default_rng(
        [seed, CONSTRAINTS.index(constraints), list(NUMBERS).index(numbers)]
    )

    def vector(size, *, signed):
        values = NUMBERS[numbers if rng.random() < 0.8 else "whole"](rng, size)
        return values * rng.choice([1, 1, -1] if signed else [1], size)

    density = rng.choice([0.3, 0.7])
    pairs = [pair for pair in combinations(range(n), 2) if rng.random() < density] or [(0, 1)]
    listed, matrix = vector(len(pairs), signed=rng.random() < 0.5), np.zeros((n, n))
    matrix[tuple(zip(*pairs, strict=True))] = listed
    weights = dict(zip(pairs, as_typed(listed), strict=True))
    typical = sorted(map(abs, weights.values()))[len(pairs) // 2]

    terms, penalties = [], []
    for at in range(rng.choice([0, 1, 1, 2])):
        mass = None if rng.random() < 0.4 else vector(n, signed=at > 0)
        masses = [1] * n if mass is None else as_typed(mass)
        share = Fraction(int(rng.choice([1, 2, 3, -1])), 4) / (1 + 3 * at)
        price = rng.choice([typical, 1]) * share / sorted(map(abs, masses))[n // 2] ** 2
        terms.append((price, masses))
        penalties.append(Penalty(price, None if mass is None else Exact.of(mass)))
    linear = vector(n, signed=True) * (rng.random() < 0.5)
    sign, constant = int(rng.choice([1, 1, -1])), Fraction(int(rng.integers(-3, 3)), 3)

    loads = rng.integers(0, 4, n) if rng.random() < 0.5 else np.ones(n, np.int64)
    parts = int(rng.integers(2, 4))
    limit = Limit(max(int(loads.max()), -(-int(loads.sum()) // parts)) + 1, loads)
    sizes = [(n // 2, n - n // 2), (2, n - 2), (2, 2, n - 4), (1, 2, n - 3)][rng.integers(4)]
    rules = {
        "free": {},
        "two": {"clusters": 2},
        "three": {"clusters": 3},
        "sizes": {"clusters": len(sizes), "sizes": sizes},
        "outliers": {"allows_outliers": True},
        "sizes and outliers": {
            "clusters": len(sizes) - 1,
            "sizes": sizes[1:],
            "allows_outliers": True,
        },
        "one and outliers": {"clusters": 1, "allows_outliers": True},
        "limit": {"clusters": parts, "limit": limit},
    }[constraints]
    graph = sbmcert.as_graph(matrix + matrix.T)
    exact_linear = Exact.of(linear) if linear.any() else 0
    problem = Problem(Weights(graph), sign, constant, exact_linear, tuple(penalties), **rules)

    values, earnings = {}, as_typed(linear)
    for labels in partitions(n, rules.get("clusters"), rules.get("allows_outliers", False)):
        clusters = [[i for i in range(n) if labels[i] == k] for k in set(labels) - {OUT}]
        if "sizes" in rules and sizes_of(labels) != sorted(rules["sizes"]):
            continue
        if "limit" in rules and any(loads[cluster].sum() > limit.most for cluster in clusters):
            continue
        value = constant
        for cluster in clusters:
            value += sign * sum(weights.get(pair, 0) for pair in combinations(cluster, 2))
            value += sum(earnings[i] for i in cluster)
            value -= sum(price * sum(mass[i] for i in cluster) ** 2 / 2 for price, mass in terms)
        values[labels] = value
    return Drawn(problem, values)
