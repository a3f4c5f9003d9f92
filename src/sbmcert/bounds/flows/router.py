"""Plans ever longer flows, each from the lengths that the one before it ended with.

The lengths follow a stochastic subgradient of the triangle LP's dual, and a flow is the mean of its
passes. Only the checker runs a plan, so no pass is made twice. docs/flows.md has the reasons.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

import numpy as np

from sbmcert import _core
from sbmcert.bounds.flows.demands import Demand
from sbmcert.checker.bound import Bound
from sbmcert.checker.flow import Flow, Tally, network_of
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.termwise import termwise_bound
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.runtime import seconds_until

# What the kernel allows the masses to add up to, and the rates.
_WHOLE_TOTAL = 2**30
# A flow has this many passes for each one before it, until the last, which has most of the time.
_GROWTH = 0.3
_LAST_SHARE = 0.6
# With time for fewer passes than this, senders share roots,
_FEW_PASSES = 12
# but send through a root no more than this share of what its edges can carry.
_ROOM = 0.05

# Estimates of time, from counts, so that a run's choices do not depend on the clock.
_SECONDS_PER_ARC, _SECONDS_PER_STEP, _SECONDS_PER_PASS = 12e-9, 50e-9, 1e-4
_RESERVE_PER_EDGE = 1e-7


class Router:
    def __init__(
        self, relaxation: Relaxation, demand: Demand, random: np.random.Generator, deadline: float
    ) -> None:
        graph = relaxation.problem.graph
        self._relaxation, self._demand, self._random = relaxation, demand, random
        self._deadline = deadline - _RESERVE_PER_EDGE * graph.m
        self._budget = seconds_until(self._deadline)
        self._termwise = termwise_bound(relaxation).value
        self._mass_scale = _whole_scale(demand.masses)
        self._masses = (demand.masses * self._mass_scale).astype(np.uint32)
        self._typical = 1 / demand.hops
        """The length of a typical edge."""
        self._first_least = self._least = self._affordable_length()
        """No edge is shorter, so no walk has many edges. It falls as the flows get longer."""
        self._lengths = self._mean_lengths = np.full(graph.m, max(self._least, 0.7 * self._typical))
        share = self._share_within(1 / self._least)
        self._reached = np.full(graph.n, share * demand.masses.sum())
        """About the mass that each sender serves."""
        self._unshared_seconds = self._seconds_to_reach(share)
        self.pass_seconds = self._unshared_seconds / self._sharing
        """An estimate for the next pass."""
        self.passes = 0
        self._waste = 0.0
        """The share of the last flow that its overloads cost."""
        self._regather_at = 0.0

    def bounds(self) -> Iterator[Bound | None]:
        """One for each pass, or None if it is not worth working out, until the deadline."""
        busy = pace = 0.0
        while (left := seconds_until(self._deadline)) > 1.2 * pace:
            passes = max(int(self.passes * _GROWTH), 1)
            if is_last := left * (1 - _LAST_SHARE) < (busy + passes * pace / 2) * _LAST_SHARE:
                passes = int(min(left / pace, 1e9))
            flow = self._plan(passes)
            tally = Tally(self._relaxation, flow)
            lengths, closeness = np.zeros(len(flow.lengths)), np.zeros(len(flow.group_starts) - 1)
            report_at = self.passes // 4 + 1
            while is_last or tally.passes < passes:
                started = time.monotonic()
                if not tally.add_pass(self._deadline):
                    yield tally.bound() if tally.passes else None
                    return
                self._count_pass(tally, flow)
                if not is_last:
                    lengths += tally.lengths() / passes
                    closeness += tally.closeness / passes
                pace = time.monotonic() - started
                busy += pace
                bound = None
                if tally.passes >= report_at or (tally.passes == passes and not is_last):
                    bound, report_at = tally.bound(), math.ceil(1.15 * tally.passes)
                yield bound
            assert bound is not None
            self._learn(tally, flow, bound, lengths, closeness)

    # What a pass costs

    def _share_within(self, hops: float) -> float:
        shares = self._demand.share_within
        return float(np.interp(min(hops, self._demand.hops - 1), np.arange(len(shares)), shares))

    def _seconds_to_reach(self, share: float) -> float:
        """The roots of a batch reach about twice as much together as one does."""
        batches = np.count_nonzero(self._demand.rates) / _core.ROOTS_IN_BATCH
        arcs = 2 * self._relaxation.problem.graph.m * min(2 * share, 1)
        return _SECONDS_PER_PASS + batches * arcs * _SECONDS_PER_ARC

    def _affordable_length(self) -> float:
        """Short walks come first: they are cheap, and do not overload the bottlenecks."""
        demand, capacity = self._demand, self._relaxation.problem.graph.core.absolute_weight
        length = min(max(0.1, self._typical / 2), 2 * self._typical, 0.5)
        while length < 0.3:
            share = self._share_within(1 / length - 1)
            sent = share * demand.masses.sum() * demand.rates.sum()
            sharing = 1 + 2 * _ROOM * capacity / sent if sent and demand.kind == "penalty" else 1
            if self._seconds_to_reach(share) / sharing < self._budget / 4:
                break
            length *= 1.1
        return length

    @property
    def _sharing(self) -> float:
        """How many senders should share a root."""
        sharing = _FEW_PASSES * self._unshared_seconds / max(self._budget, 1e-9)
        return sharing if sharing >= 2 and self._demand.kind == "penalty" else 1

    def _count_pass(self, tally: Tally, flow: Flow) -> None:
        self.passes += 1
        self.pass_seconds = _SECONDS_PER_PASS + tally.work * _SECONDS_PER_STEP
        self._unshared_seconds = (
            self.pass_seconds * len(flow.senders) / (len(flow.group_starts) - 1)
        )

    # From one flow to the next

    def _learn(
        self, tally: Tally, flow: Flow, bound: Bound, lengths: Floats, closeness: Floats
    ) -> None:
        hoped = tally.loss_without_overload()
        self._waste = 1 - float(self._termwise - bound.value) / hoped if hoped > 0 else 0.0
        self._lengths, self._mean_lengths = tally.lengths(), np.minimum(lengths, 1)
        near = np.zeros(len(self._reached))
        near[flow.senders] = np.repeat(closeness, np.diff(flow.group_starts)) / self._mass_scale
        # Most of the mass that a sender serves is far from it.
        self._reached = 2.5 * near
        self._demand.adapt(near, step=self.passes**-0.25)

    def _plan(self, passes: int) -> Flow:
        age = 1 + self.passes + passes // 2
        if self.passes:
            self._lower_least_length(age)
        rates, rate_scale = self._demand.rates, _whole_scale(self._demand.rates)
        sent = rates * self._reached + 1e-300
        if self.passes >= self._regather_at:
            self._regather_at, self._groups = 1.5 * self.passes + 2, self._gather(sent)
        senders, starts = self._groups

        # A batch that sends much would jolt the lengths, so it comes more often, with less.
        batches = np.repeat(np.arange(len(starts) - 1) // _core.ROOTS_IN_BATCH, np.diff(starts))
        jolts = np.bincount(batches, sent[senders])
        visits = np.maximum(np.rint(np.sqrt(jolts / jolts.mean())), 1).astype(np.int32)
        schedule = np.repeat(np.arange(len(visits), dtype=np.int32), visits)

        step = 0.6 * math.sqrt(self._typical / age * (len(starts) - 1) / len(senders))
        gains = step * np.sqrt((self._mean_lengths / self._typical + 0.3) / 1.3)
        return Flow(
            demand=self._demand.kind,
            masses=self._masses,
            senders=senders,
            rates=(rates[senders] * rate_scale / visits[batches]).astype(np.uint32),
            group_starts=starts,
            schedule=self._random.permutation(schedule),
            width=int(np.clip(len(schedule) // 32, 2, 64)),
            passes=passes,
            unit=1 / (rate_scale * self._mass_scale),
            least_length=self._least,
            slack=min(0.04 * self._typical, self._least),
            lengths=np.clip(self._lengths - self._least, 0, 1.1).astype(np.float16),
            gains=np.maximum(gains, 1e-4).astype(np.float16),
        )

    def _lower_least_length(self, age: int) -> None:
        """Quickly while the edges can take the longer walks, and in the end as the gains fall."""
        lowered = self._least * float(np.interp(self._waste, [0.02, 0.2], [0.5, 0.9]))
        highest = self._first_least / age ** (0.2 if self._sharing > 1 else 0.5)
        lowest = min(0.6 * self._typical, self._first_least) / math.sqrt(age)
        self._least = max(min(lowered, highest), lowest)

    def _gather(self, sent: Floats) -> tuple[Indices, Indices]:
        problem = self._relaxation.problem
        strengths = problem.graph.core.absolute_strengths
        senders = np.flatnonzero(self._demand.rates).astype(np.int32)
        # Strong vertices make the best roots, since all that a group sends passes through its root.
        merit = strengths[senders] * self._random.lognormal(0, 0.3, len(senders))
        rooms = np.minimum((self._sharing - 1) * sent, _ROOM * strengths)
        radius = self._typical * (10 if self._sharing > 1 else 0.3)
        return _core.gather(
            network_of(problem),
            self._mean_lengths.astype(np.float32),
            senders[np.argsort(-merit)],
            # A pendant vertex sends by way of its neighbour in any case.
            np.where(np.diff(problem.graph.core.offsets) == 1, 0, sent),
            rooms,
            0 if self._demand.kind == "cycles" else radius,
        )


def _whole_scale(values: Floats) -> float:
    """As large as the kernel allows. Whole numbers stay whole, and so lose nothing."""
    scale = _WHOLE_TOTAL / float(values.sum()) * (1 - 1e-9)
    return math.floor(scale) if scale > 16 else scale
