"""Stored flows, unfolded by the rules of docs/certificates.md with no kernel, match the checker."""

import math
from collections import defaultdict, deque
from pathlib import Path

import numpy as np
import pytest

import sbmcert
from sbmcert.checker.flow import Tally
from sbmcert.checker.relaxation import Relaxation

STORED = Path(__file__).parent / "format_2"
RADIUS = 16383


def numbered_edges(rows):
    number, seen = {}, set()
    for start in range(len(rows)):
        queue = deque([] if start in seen else [start])
        seen.add(start)
        while queue:
            u = queue.popleft()
            for v in rows[u]:
                number.setdefault(frozenset((u, v)), len(number))
                if v not in seen:
                    seen.add(v)
                    queue.append(v)
    return number


def grow(roots, arcs, lengths, slack):
    distance = defaultdict(lambda: np.full(len(roots), RADIUS))
    buckets, waits, offers = defaultdict(deque), {}, []

    def enqueue(node, bucket):
        if bucket < waits.get(node, math.inf):
            waits[node] = bucket
            buckets[bucket].append(node)

    for lane, root in enumerate(roots):
        distance[root][lane] = 0
        enqueue(root, 0)
    for bucket in range(256):
        while buckets[bucket]:
            if waits.get(node := buckets[bucket].popleft()) != bucket:
                continue
            del waits[node]
            for head, edge in arcs[node]:
                via = distance[node] + lengths[edge]
                taken = distance[head] - via > slack + lengths[edge] // 16
                if taken.any():
                    distance[head][taken] = via[taken]
                    offers.append((node, head, edge, taken))
                    enqueue(head, max(bucket, via.min() // 64))
    return distance, offers


def deliver(flow, groups, arcs, closing, lengths, loads):
    """Each group is a list of (node, rate)."""
    slack = int(np.float32(flow.slack) * RADIUS)
    distance, offers = grow([group[0][0] for group in groups], arcs, lengths, slack)
    amounts, rates = defaultdict(lambda: np.zeros(len(groups), int)), []
    for lane, group in enumerate(groups):
        reached = [(node, rate) for node, rate in group if distance[node][lane] < RADIUS]
        rates.append(total := sum(rate for _, rate in reached))
        reach = RADIUS - sum(rate * distance[node][lane] for node, rate in reached) // total
        if flow.demand == "cycles":
            ends = closing[group[0][0]]
            ends = [(head, e) for head, e in ends if distance[head][lane] + lengths[e] < reach]
            for _, edge in ends:
                loads[edge] += total * int(flow.masses[edge])
        else:
            near = [node for node, each in distance.items() if each[lane] < reach]
            ends = [(node, node[0]) for node in near if not node[1]]
        for node, at in ends:
            amounts[node][lane] += flow.masses[at]
        sent = sum(int(flow.masses[at]) for _, at in ends)
        for node, rate in reached:
            amounts[node][lane] += -(-sent * rate // total)
    for tail, head, edge, taken in reversed(offers):
        moved = amounts[head] * taken
        amounts[head] -= moved
        amounts[tail] += moved
        loads[edge] += int(moved @ rates)


def lengths_after(flow, matrix, two_sides):
    rows = [np.flatnonzero(row).tolist() for row in matrix]
    number, arcs, closing = numbered_edges(rows), defaultdict(list), defaultdict(list)
    weights = np.array([abs(matrix[tuple(pair)]) for pair in number])
    for u, v in np.argwhere(matrix).tolist():
        edge, repels = number[frozenset((u, v))], int(matrix[u, v] < 0)
        for side in (0, 1) if two_sides else () if repels else (0,):
            arcs[u, side].append(((v, side ^ repels), edge))
        if two_sides or repels:
            closing[u, 0].append(((v, 1 - repels), edge))
    senders = [((int(v), 0), int(rate)) for v, rate in zip(flow.senders, flow.rates, strict=True)]
    starts = flow.group_starts
    groups = [senders[starts[k] : starts[k + 1]] for k in range(len(starts) - 1)]
    gains = (flow.gains / weights * flow.unit).astype(np.float32)
    backlogs, least = flow.lengths.astype(float) / gains, np.float32(flow.least_length)
    for _ in range(flow.passes):
        for first in range(0, len(flow.schedule), flow.width):
            lengths = 1 + int(least * RADIUS) + (backlogs * gains * RADIUS).astype(int)
            batches = flow.schedule[first : first + flow.width]
            for at in batches:
                batch = groups[32 * at : 32 * at + 32]
                deliver(flow, batch, arcs, closing, np.minimum(lengths, RADIUS), backlogs)
            drained = weights / flow.unit * len(batches) / len(flow.schedule)
            backlogs = np.maximum(backlogs - drained, 0)
    return flow.least_length + backlogs * gains


@pytest.mark.parametrize("demand", ["penalty", "sizes", "cycles"])
def test_the_documented_rules_give_the_checkers_loads(demand):
    result = sbmcert.verify(STORED / "torus.txt", STORED / f"flow-{demand}.npz")
    problem, flow = result.problem, result.proof
    tally = Tally(Relaxation.of(problem), flow)
    for _ in range(flow.passes):
        tally.add_pass(math.inf)
    matrix = problem.sign * problem.graph.to_scipy().toarray()
    expected = lengths_after(flow, matrix, two_sides=demand == "cycles")
    assert tally.lengths() == pytest.approx(expected, abs=1e-9)
