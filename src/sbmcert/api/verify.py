"""`verify`: recheck a saved certificate, with fresh randomness and no search."""

import math
import secrets
import zipfile
from typing import Any, Unpack

from sbmcert.checker import exhaustive
from sbmcert.checker.proof import recheck
from sbmcert.core.errors import CertificateError, InputError, TooLargeError
from sbmcert.core.options import RUNGS, reject_unknown
from sbmcert.core.runtime import ThreadLimit
from sbmcert.io import ReadOptions, as_graph
from sbmcert.io.files import PathName
from sbmcert.io.text import plain
from sbmcert.results.result import Result
from sbmcert.results.stored.reading import Stored, read_certificate
from sbmcert.search.effort import Effort
from sbmcert.search.incumbent import Standing

_LONGEST_ENUMERATION = 7200
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    EOFError,
    MemoryError,
    RuntimeError,
)


def verify(
    graph: Any,
    certificate: PathName,
    *,
    deterministic: bool = False,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> Result:
    """The result that a certificate proves for this graph, worked out anew.

    Raises:
        CertificateError: if the file is damaged, is for another graph, or proves less than it says.
    """
    reject_unknown("verify", options, ReadOptions.__optional_keys__)
    effort = Effort(time_limit=math.inf, seed=secrets.randbits(64), deterministic=deterministic)
    effort.checker.prefers_dense = True
    with ThreadLimit(threads):
        graph = as_graph(graph, **options)
        try:
            stored = read_certificate(certificate, graph)
            result = _recheck(stored, effort)
            _compare(result, stored.claims)
        except TooLargeError:
            raise
        except OSError as error:
            raise InputError(f"cannot read {plain(certificate)}: {error.strerror}") from error
        except (zipfile.BadZipFile, *_MALFORMED) as error:
            reason = error if isinstance(error, ValueError) else f"it is damaged ({error!r})"
            raise CertificateError(f"{plain(certificate)} is rejected: {plain(reason)}") from error
    return result


def _recheck(stored: Stored, effort: Effort) -> Result:
    model, claims = stored.model, stored.claims
    standing = Standing(model, stored.partition, effort, adopt=False)
    standing.rung = standing.method = RUNGS[RUNGS.index(claims["method"])]
    standing.nodes = _count_nodes(stored)
    for other in stored.others:
        standing.offer(other)
    if stored.proof.exhaustive:
        if exhaustive.estimated_seconds(model) > _LONGEST_ENUMERATION:
            raise CertificateError("it claims an exhaustive search of more than two hours")
        enumeration = exhaustive.search_all(model)
        assert enumeration is not None
        standing.accept(enumeration, stored.proof)
        return Result.of(standing)
    target, claimed = standing.target, claims["upper_bound"] / model.unit
    if (gap := claimed - model.value(standing.best)) > model.tolerance:
        # Any bound under this gives the claim, exactly or to six digits of the gap.
        target = max(target, claimed + max(model.step - 16 * model.rounding, 1e-6 * gap))
    standing.accept(recheck(model, stored.proof, effort.checker, target), stored.proof)
    return Result.of(standing)


def _count_nodes(stored: Stored) -> int:
    nodes = [stored.proof.root] if stored.proof.root else []
    for node in nodes:
        nodes.extend(node.branches)
    return len(nodes)


def _compare(result: Result, claims: dict[str, Any]) -> None:
    model = result.problem
    rounding = model.unit * (model.tolerance + 16 * model.rounding)
    for key in ("objective", "best_objective"):
        if not abs(getattr(result, key) - claims[key]) <= rounding:
            raise CertificateError(
                f"it claims the {key} {claims[key]}, which is {getattr(result, key)}"
            )
    if not result.upper_bound <= claims["upper_bound"] + rounding + 2e-6 * result.gap:
        raise CertificateError(
            f"it claims the bound {claims['upper_bound']}, and proves only {result.upper_bound}"
        )
    if claims["verdict"] not in (result.verdict, "undecided"):
        raise CertificateError(f"it claims {claims['verdict']}, and shows {result.verdict}")
    if claims["unique"] not in (None, result.unique):
        raise CertificateError("it does not show what it claims about uniqueness")
