"""Who sends how much to whom, for each way in which a problem can pay for a flow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sbmcert import _core
from sbmcert.checker.flow import cluster_sizes, has_two_sides, network_of, pair_costs
from sbmcert.core.arrays import Floats
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Problem

# Under a limit, any vertices may be the senders, so long as their edges can carry the flow away.
_SENDERS_PER_CLUSTER = 96
_HOPS_IN_A_CYCLE = 8.0
# Bottlenecks fill long before the other edges do.
_FIRST_UTILIZATION = 0.3


@dataclass(eq=False)
class Demand:
    """Vertex i offers rates[i]·masses[j] to each vertex j, or for "cycles" to each of its edges."""

    kind: str
    rates: Floats
    masses: Floats
    hops: float
    """About how many edges the longest walks of the best flow have."""
    cluster_masses: Floats | None = None
    """If the rates are free: the mass that the k-th highest is charged for."""
    common_ceiling: float | None = None
    """If they must stay equal, the most that the penalty can pay."""

    def adapt(self, closeness: Floats, step: float) -> None:
        """Raise the rates of the senders that have more mass nearby than they are charged for."""
        if self.cluster_masses is None:
            return
        senders = np.flatnonzero(self.rates)
        senders = senders[np.argsort(-self.rates[senders], kind="stable")]
        excess = np.clip(closeness[senders] / self.cluster_masses[: len(senders)] - 1, -0.5, 0.5)
        if self.common_ceiling is None:
            rates = self.rates[senders] * np.exp(step * excess)
            self.rates[senders] = np.maximum(rates, rates.max() / 1000)
        else:
            self.rates = np.minimum(self.rates * np.exp(step * excess.mean()), self.common_ceiling)


def demands_of(problem: Problem, best: Partition, random: np.random.Generator) -> list[Demand]:
    """Those that may show a loss."""
    attractive, repulsive = np.abs(np.array(problem.weights.by_sign, float))[:: problem.sign]
    demands = []
    if repulsive and (attractive or has_two_sides(problem)):
        demands.append(_cycles(problem, best))
    if attractive:
        demands.append(_sizes(problem, attractive, random) or _penalty(problem, attractive, random))
    return [demand for demand in demands if demand is not None]


def _cycles(problem: Problem, best: Partition) -> Demand | None:
    """Each end of an edge offers half of its weight."""
    masses, at_vertex = _core.closing_edges(network_of(problem), best.codes)
    if not masses.any():
        return None
    return Demand("cycles", np.where(at_vertex > 0, 0.5, 0), masses, _HOPS_IN_A_CYCLE)


def _sizes(problem: Problem, capacity: float, random: np.random.Generator) -> Demand | None:
    sizes, n, total = cluster_sizes(problem), problem.graph.n, problem.loads.sum()
    if sizes is None or sizes[0] >= total:
        return None
    # Unequal sizes charge the highest rates the most, and a sample would have only those.
    count = int(_SENDERS_PER_CLUSTER * max(total / sizes[0], 4)) if sizes[0] - sizes[-1] < 2 else n
    rates = np.zeros(n)
    rates[random.choice(n, min(count, n), replace=False)] = 1
    return _crowding(problem, "sizes", rates, sizes, capacity, random)


def _penalty(problem: Problem, capacity: float, random: np.random.Generator) -> Demand | None:
    """Each end of a pair offers half of its cost."""
    if (costs := pair_costs(problem)) is None or not (costs[0].any() and costs[1].any()):
        return None
    (rates, masses), n = costs, problem.graph.n
    if problem.clusters and not problem.allows_outliers and problem.penalties[0].mass is None:
        # So few clusters pay most of the penalty in any case. The rest is like a limit on sizes.
        sizes = np.full(n, n / problem.clusters)
        demand = _crowding(problem, "penalty", np.ones(n), sizes, capacity, random)
        if demand.rates[0] < rates[0]:
            demand.common_ceiling = rates[0]
            return demand
    # With equal lengths, the longest walks are those at which the flow would fill every edge.
    mass = _mass_by_hops(problem, rates, masses, random, capacity / rates.sum())
    hops = np.arange(len(mass))
    longest = float(np.interp(capacity, rates.sum() * np.cumsum(mass * hops), hops))
    return Demand("penalty", rates, masses, longest + 0.5)


def _crowding(
    problem: Problem,
    kind: str,
    rates: Floats,
    sizes: Floats,
    capacity: float,
    random: np.random.Generator,
) -> Demand:
    """Walks must reach past a cluster's worth of mass, at rates that the edges can carry."""
    masses = problem.loads.astype(float)
    mass = _mass_by_hops(problem, rates, masses, random, 4 * sizes[0])
    mass = np.append(mass, np.zeros(len(mass)))
    hops = np.arange(len(mass))
    closeness = np.cumsum(np.cumsum(mass)) / (hops + 1)
    longest = float(np.interp(sizes[0], closeness, hops + 1))
    carried = max(float(mass @ np.where(hops < longest, hops, 0)), masses.mean())
    rates = rates * (_FIRST_UTILIZATION * capacity / carried / rates.sum())
    return Demand(kind, rates, masses, longest, sizes)


def _mass_by_hops(
    problem: Problem,
    rates: Floats,
    masses: Floats,
    random: np.random.Generator,
    enough: float,
) -> Floats:
    """At each distance from a typical sender."""
    probes = 16 if problem.graph.m < 1e6 else 4
    starts = random.choice(len(rates), probes, p=rates / rates.sum())
    found = [_core.mass_by_hops(network_of(problem), start, masses, enough) for start in starts]
    mean = np.zeros(max(map(len, found)))
    for each in found:
        mean[: len(each)] += each / probes
    return mean
