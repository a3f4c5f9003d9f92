"""Proof by evaluating every competitor, in integer arithmetic. See csrc/checker/exhaustive.hpp."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from sbmcert import _core
from sbmcert.core.partition import Partition
from sbmcert.models import Model

# The kernel holds a dense matrix, and recurses once for each vertex.
MOST_VERTICES = 2048

# Measured on one core with AVX2, by the width of the integers.
_SECONDS_PER_COMPETITOR = {32: 0.1e-9, 64: 0.2e-9, 128: 2e-9}


@dataclass(frozen=True)
class Enumeration:
    """The outcome of a complete search. Values are in the units of `Model.value`."""

    best: Partition
    ties: int
    """The competitors not told apart from `best`, itself included. Never too few."""
    rival: Partition | None
    """Another of the ties."""
    gap: float
    """No competitor beats `best` by more than this, in exact arithmetic."""
    upper_bound: float
    """A bound on every value: that of `best`, plus `gap`, plus the rounding of that value."""
    visited: int


def log_competitors(model: Model) -> float:
    """The natural logarithm of the number of competitors, up to renaming clusters."""
    n = model.graph.n
    if model.sizes is not None:
        repeats = Counter(model.sizes).values()
        parts = [*model.sizes, n - sum(model.sizes), *repeats]
        return max(math.lgamma(n + 1) - math.fsum(math.lgamma(k + 1) for k in parts), 0.0)
    # Outliers are the cluster of one more vertex. Partitions into at most r clusters number
    # Σ_j j^n/j! · Σ_{i ≤ r-j} (-1)^i/i!, and for large r a sample of the terms is close enough.
    r = min(model.clusters or n, n) + model.allows_outliers
    n += model.allows_outliers
    partial_sums = list(accumulate((-1) ** i / math.factorial(i) for i in range(min(r, 20))))
    stride = 1 + r // 256
    logs = [
        n * math.log(j) - math.lgamma(j + 1) + math.log(stride * share)
        for j in range(r, 0, -stride)
        if (share := partial_sums[min(r - j, 19)]) > 0
    ]
    top = max(logs)
    return max(top + math.log(math.fsum(math.exp(term - top) for term in logs)), 0.0)


def estimated_seconds(model: Model) -> float:
    """About how long `search_all` takes on one core. Mass ties can make it ten times slower."""
    n = model.graph.n
    if n > MOST_VERTICES or (log_count := log_competitors(model)) > 100:
        return math.inf
    heads = math.exp(log_count * (1 - _tail(model, log_count) / n))
    each = _SECONDS_PER_COMPETITOR[_fixed_point(model)[0]]
    return 1e-4 + 1e-8 * n * n + each * math.exp(log_count) + (2e-6 + 3e-9 * n) * heads


def search_all(model: Model, seconds: float = math.inf) -> Enumeration | None:
    """The best competitor, or None if `seconds` do not suffice."""
    log_count = log_competitors(model)
    bits, scale = _fixed_point(model)
    found = _core.enumerate(
        model,
        bits=bits,
        scale=scale,
        # Masses, and the penalty that goes with them, were rounded when the model was made.
        doubt=0.0 if model.mass is None else model.rounding,
        tail=_tail(model, log_count),
        chunks=min(math.ceil(math.exp(min(log_count, 50)) / 2**21), 4096),
        seconds=seconds,
    )
    if found is None:
        return None
    best_codes, rival_codes, ties, visited, gap = found
    best = Partition(model.graph, best_codes)
    rival = Partition(model.graph, rival_codes) if len(rival_codes) else None
    bound = math.nextafter(model.value(best) + (model.rounding + gap), math.inf)
    return Enumeration(best, ties, rival, gap, bound, visited)


def _fixed_point(model: Model) -> tuple[int, float]:
    """The narrowest integers, and a scale, that tell values apart. Any choice would be sound."""
    magnitude = model.magnitude or 1.0
    if model.step:
        # Half steps, because a cluster of one vertex pays half the penalty.
        scale = 2 / model.step
        if magnitude * scale < 2**44:
            return 32 if magnitude * scale < 2**27 else 64, scale
    bits = 64 if model.graph.n**2 * magnitude * 2**-58 < model.tolerance / 64 else 128
    return bits, math.ldexp(1.0, bits - 5 - math.frexp(magnitude)[1])


def _tail(model: Model, log_count: float) -> int:
    """As many vertices as have tables that fit in cache and cost little beside the search."""
    n = model.graph.n
    groups = min(model.clusters or n, n) + model.allows_outliers
    if model.sizes is None:
        groups = min(groups, 2 + n // 3)
    log_entries = min(0.6 * log_count, math.log(2**14 if model.sizes is None else 2**16))
    return min(max(int(log_entries / math.log(max(groups, 2)) + 0.01), 1), n)
