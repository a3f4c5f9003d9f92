"""Weights as doubles, with no whole number rounded on the way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmcert.core.arrays import Floats
from sbmcert.core.errors import InputError
from sbmcert.io.options import ReadOptions, is_format_1

ALWAYS_EXACT = 2.0**53
"""Every whole number below this is a double."""

_LONG_INTEGER = re.compile(r"\s*[-+−]?0*(\d{16,101})(?:\.0*)?\s*")


def as_floats(values: NDArray[Any] | Sequence[Any]) -> Floats:
    """Numbers as doubles, and NaN for anything else."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        if values.dtype.itemsize <= 8:
            return np.ascontiguousarray(values, dtype=np.float64)
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(values, dtype=np.float64)
    if set(map(type, values)) <= {int, float}:
        with suppress(OverflowError):
            return np.fromiter(values, np.float64, len(values))
    return np.fromiter(map(_as_float, values), np.float64, len(values))


def _as_float(value: Any) -> float:
    try:
        return np.nan if isinstance(value, complex | np.complexfloating) else float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def may_be_rounded(weights: Floats, options: ReadOptions) -> bool:
    large = max(weights.max(initial=0), -weights.min(initial=0)) >= ALWAYS_EXACT
    return bool(large) and not (options.get("unweighted") or is_format_1(options))


def stands_for_two(weight: float) -> bool:
    """5.32483998629495e16 is written as 53248399862949504, its double, since that is shorter."""
    short = f"{weight:.15g}"
    return float(short) == weight != Decimal(short) and len(f"{weight:.0f}") <= len(repr(weight))


def first_rounded(values: Iterable[object]) -> tuple[int, str] | None:
    """The position of the first whole number, or text of one, that no double stands for, and a
    message. A double with at most 15 significant digits stands for that decimal, as 1e23 does."""
    for position, value in enumerate(values):
        if not isinstance(value, float) and (match := _LONG_INTEGER.fullmatch(str(value))):
            whole = int(match[1])
            short = f"{(double := float(whole)):.15g}"
            meant = Decimal(short) if float(short) == double else double
            if whole != meant and not (whole == double and stands_for_two(double)):
                return position, (
                    f"the weight {str(value).strip()} has more digits than a double holds; "
                    f"round it, as to {short} in size, or give --unweighted"
                )
    return None


def check_exact(weights: Floats, given: Iterable[object], name: str, options: ReadOptions) -> None:
    """`given` holds what `weights` were made from, and is read only if one of them is large."""
    if may_be_rounded(weights, options) and (found := first_rounded(given)):
        raise InputError(f"{name}: {found[1]}")


def as_weights(values: NDArray[Any] | Sequence[Any], name: str, options: ReadOptions) -> Floats:
    weights = as_floats(values)
    if not (isinstance(values, np.ndarray) and values.dtype.char in "?bhiBHIefd"):
        check_exact(weights, values, name, options)
    return weights
