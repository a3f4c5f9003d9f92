"""Checks a whole proof, from its leaves up, with no search."""

from __future__ import annotations

from dataclasses import dataclass

from sbmcert.checker.bound import Bound, Goal, Proof
from sbmcert.checker.relaxation import Relaxation


@dataclass(eq=False)
class Least(Proof):
    """Several proofs about one subproblem, of which the best counts."""

    proofs: tuple[Proof, ...]

    def subproofs(self, relaxation: Relaxation) -> list[tuple[Relaxation, Proof]]:
        return [(relaxation, proof) for proof in self.proofs]

    def check(self, relaxation: Relaxation, below: list[Bound], goal: Goal) -> Bound:
        return min(below, key=lambda bound: (bound.value, bound.runner_up))


def replay(relaxation: Relaxation, proof: Proof, goal: Goal) -> Bound:
    """What the proof proves. Raises ValueError if it is malformed."""
    # A tree can be deeper than Python's stack.
    stack = [_Frame(relaxation, proof, goal)]
    while True:
        top = stack[-1]
        if (at := len(top.below)) < len(top.subproofs):
            stack.append(_Frame(*top.subproofs[at], top.proof.goal_of(at, top.goal)))
            continue
        bound = stack.pop().proof.check(top.relaxation, top.below, top.goal)
        if not stack:
            return bound
        stack[-1].below.append(bound)


class _Frame:
    def __init__(self, relaxation: Relaxation, proof: Proof, goal: Goal) -> None:
        self.relaxation, self.proof, self.goal = relaxation, proof, goal
        self.subproofs = proof.subproofs(relaxation)
        self.below: list[Bound] = []
