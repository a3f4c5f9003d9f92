"""The proof in a certificate of format 1: reductions, and then one tree of dual points."""

from typing import Any

import numpy as np

from sbmcert.bounds.sdp.pool import Kind, Pool
from sbmcert.checker.bound import Proof
from sbmcert.checker.branch import Branch, Decided
from sbmcert.checker.dual import Dual
from sbmcert.checker.enumeration import Enumeration
from sbmcert.checker.multipliers import Blocks, DualPoint
from sbmcert.checker.reduction import Reduced
from sbmcert.checker.replay import Least
from sbmcert.checker.termwise import Termwise
from sbmcert.core.errors import CertificateError
from sbmcert.core.problem import RELATIVE_TOLERANCE, Problem
from sbmcert.results.stored.archive import Archive
from sbmcert.results.stored.proofs import REDUCTIONS

MODELS_OF_FORMAT_1 = (
    *("bisection", "multisection", "penalized", "censored", "maxcut"),
    *("general", "general-penalized", "modularity"),
)


def tolerance_of_format_1(problem: Problem) -> float:
    """The gap under which these certificates say "optimal", even if the objective has steps."""
    return RELATIVE_TOLERANCE * problem.graph.core.least_weight


def proof_of_format_1(archive: Archive) -> Proof:
    header = archive.header
    if header["exhaustive"] is True:
        return Enumeration()
    if not header["nodes"]:
        return Termwise()
    proof = _tree(header["nodes"], archive)
    for at, kind in reversed(list(enumerate(header["reductions"]))):
        proof = Reduced(REDUCTIONS[kind](archive.array(f"reduction{at}", np.int32)), proof)
    return proof


def _tree(records: list[dict[str, Any]], archive: Archive) -> Proof:
    """Numbering in level order rules out cycles and shared branches."""
    proofs: dict[int, Proof] = {}
    first_branch = 1 + 2 * sum("pair" in record for record in records)
    for at, record in reversed(list(enumerate(records))):
        choices: list[Proof] = []
        if "dual" in record:
            choices.append(_dual(record["dual"], f"node{at}.", archive))
        if "pair" in record:
            first_branch -= 2
            branches = [first_branch, first_branch + 1]
            if record["branches"] != branches or not proofs.keys() >= set(branches):
                raise CertificateError(f"a branch of node {at} is missing")
            first, second = map(int, record["pair"])
            choices.append(Branch((first, second), *map(proofs.pop, branches)))
        proofs[at] = Least((*choices, Decided()))
    return proofs[0]


def _dual(record: dict[str, Any], prefix: str, archive: Archive) -> Dual:
    def array(name: str, dtype: type = np.float64) -> Any:
        return archive.array(prefix + name, dtype) if prefix + name in archive else None

    point = DualPoint(
        archive.array(prefix + "diagonal", np.float64),
        float(record["size"]),
        float(record["trace"]),
        array("balance"),
        centred=record["centred"] is True,
        scale=array("scale"),
    )
    if (factors := array("factors")) is not None:
        point.blocks = Blocks(factors, array("coupling"))
    if (multipliers := array("multipliers")) is not None:
        kinds = array("kinds", np.int32)
        if np.any(kinds < 0) or np.any(kinds >= len(Kind)):
            raise CertificateError("a cut is of no known kind")
        point.cuts = Pool(kinds, array("vertices", np.int32), multipliers).for_checker()
    return Dual(point, array("anchor", np.int32))
