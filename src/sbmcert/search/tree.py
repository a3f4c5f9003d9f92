"""Branch and bound, always on the open node with the highest bound."""

import heapq
import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from sbmcert.bounds.sdp.lowrank import Solver
from sbmcert.checker.bounds import Bound
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.proof import Node, Proof
from sbmcert.checker.relaxation import Relaxation
from sbmcert.search.branching import choose_pair
from sbmcert.search.incumbent import Standing
from sbmcert.search.node import Tightening
from sbmcert.search.reduce import reduce

_FIRST_RANK = 12


@dataclass(order=True)
class _Open:
    negated_bound: float
    serial: int
    node: Node = field(compare=False)
    solver: Solver = field(compare=False)


class Tree:
    """At every moment, the nodes so far are a proof of the bound that the standing holds."""

    def __init__(self, standing: Standing) -> None:
        self._standing = standing
        self._rng = np.random.default_rng(standing.effort.seed)
        self._relaxation, reductions = reduce(standing.relaxation, self._rng)
        self._root = Node()
        self._proof = Proof(self._root, reductions)
        self._open: list[_Open] = []
        self._serials = count()
        self._closed_bound = -math.inf
        self._randomized = False
        self._reserve = 0.0

    def solve_root(self, *, will_branch: bool) -> None:
        def publish(bound: Bound, dual: DualPoint) -> None:
            self._standing.accept(bound, Proof(Node(dual), self._proof.reductions))

        relaxation = self._relaxation
        if not self._close_by_decisions(relaxation):
            solver = Solver.start(relaxation, self._rng, _FIRST_RANK)
            tightening = Tightening(solver, self._standing, publish)
            tightening.run(_patience(relaxation.n) * (2 if will_branch else 30))
            self._file(self._root, tightening, math.inf)
        self._publish()

    def branch_and_bound(self) -> None:
        standing = self._standing
        while self._open and not standing.decided:
            if standing.effort.remaining <= self._reserve:
                standing.stopped = "time limit"
                return
            parent = heapq.heappop(self._open)
            pair, children = choose_pair(parent.solver), (Node(), Node())
            for child, together in zip(children, (True, False), strict=True):
                relaxation = parent.solver.relaxation.branch(pair, together=together)
                if not self._close_by_decisions(relaxation):
                    tightening = Tightening(parent.solver.branched(relaxation, self._rng), standing)
                    tightening.run(_patience(relaxation.n))
                    self._file(child, tightening, -parent.negated_bound)
            parent.node.branches, parent.node.pair = children, pair
            self._publish()
            standing.show(f", {standing.nodes:,} nodes, {len(self._open):,} open")

    def _close_by_decisions(self, relaxation: Relaxation) -> bool:
        self._standing.nodes += 1
        if (bound := relaxation.bound_by_decisions()) == math.inf:
            return False
        if (candidate := relaxation.sole_candidate()) is not None:
            self._standing.offer(candidate)
        self._closed_bound = max(self._closed_bound, bound)
        return True

    def _file(self, node: Node, tightening: Tightening, inherited: float) -> None:
        self._reserve = tightening.reserve
        bound = min(tightening.bound.value, inherited)
        if bound < inherited:
            node.dual = tightening.dual
            self._randomized |= tightening.bound.randomized
        if tightening.closed:
            self._closed_bound = max(self._closed_bound, bound)
        else:
            heapq.heappush(self._open, _Open(-bound, next(self._serials), node, tightening.solver))

    def _publish(self) -> None:
        highest = -self._open[0].negated_bound if self._open else -math.inf
        bound = Bound(max(highest, self._closed_bound), randomized=self._randomized)
        self._standing.accept(bound, self._proof)


def _patience(n: int) -> float:
    """Branching does little for a large graph, so there the cuts get longer."""
    return 4 * math.pow(max(n / 100, 1), 1.5)
