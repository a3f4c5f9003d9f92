"""The exponents that decide exact recovery. All arguments broadcast, as in NumPy.

A vertex looks as if it belonged elsewhere with probability about n^(-exponent), so recovery needs
an exponent above 1. Where a formula is 0/0 or 0·∞, these functions return its limit.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sbmcert.core.arrays import Floats
from sbmcert.core.errors import InputError


def checked(name: str, values: ArrayLike, most: float = 1e150) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if not np.all((array >= 0) & (array <= most)):
        raise InputError(f"{name} must lie between 0 and {most:g}")
    return array


def find_root(
    function: Callable[..., Floats], low: Floats, high: Floats, first: Floats, second: Floats
) -> Floats:
    """The x in each bracket with function(x, first, second) = 0; `high` if rounding hides it."""
    from scipy.optimize import elementwise

    found = elementwise.find_root(function, (low, high), args=(first, second))
    return np.where(found.success, found.x, high)[()]


def _log_ratio(x: Floats, y: Floats) -> Floats:
    """log(x/y), with full accuracy where x is near y."""
    return np.where(abs(x - y) < y / 2, np.log1p((x - y) / y), np.log(x) - np.log(y))


@np.errstate(all="ignore")
def tau(a: ArrayLike, b: ArrayLike) -> Floats:
    """τ = (a - b)/log(a/b), the logarithmic mean."""
    a, b = checked("a", a), checked("b", b)
    return np.where(a == b, a, (a - b) / _log_ratio(a, b))[()]


@np.errstate(all="ignore")
def rate(mu: ArrayLike, d: ArrayLike) -> Floats:
    """I(μ, d) = μ - d·log(eμ/d) of (17): the cost for a count of mean μ·log n to be d·log n."""
    mu, d = np.asarray(mu, dtype=np.float64), np.asarray(d, dtype=np.float64)
    return np.where(d == 0, mu, np.maximum(d * _log_ratio(d, mu) - (d - mu), 0))[()]


@np.errstate(all="ignore")
def separation(a: ArrayLike, b: ArrayLike) -> Floats:
    """(√a - √b)². Theorem 3 needs it above 2, and Theorem 4 above the number of clusters."""
    a, b = checked("a", a), checked("b", b)
    return np.where(a == b, 0.0, ((a - b) / (np.sqrt(a) + np.sqrt(b))) ** 2)[()]


@np.errstate(all="ignore")
def eta(rho: ArrayLike, a: ArrayLike, b: ArrayLike) -> Floats:
    """η of (4), for two clusters with shares ρ and 1 - ρ: Theorems 1 and 2.

    It is computed as a sum of two rates, which cannot cancel as the terms of (4) do.
    """
    rho, a, b = checked("rho", rho, 1), checked("a", a), checked("b", b)
    small, large = np.minimum(rho, 1 - rho), np.maximum(rho, 1 - rho)
    u, mean = (large - small) * tau(a, b), np.sqrt(a) * np.sqrt(b)
    gamma = np.hypot(u, 2 * np.sqrt(small * large) * mean)
    # The likeliest way to mislead: these many neighbours, per share, in each of the clusters.
    in_large = (gamma + u) / (2 * large)
    in_small = mean * (mean / in_large)
    value = small * rate(b, in_small) + large * rate(a, in_large)
    return np.where((a == 0) | (b == 0) | (a == b), large * abs(a - b), value)[()]


def censored_exponent(a: ArrayLike, epsilon: ArrayLike) -> Floats:
    """a·(√(1-ε) - √ε)²: Theorems 6 and 7."""
    epsilon = checked("epsilon", epsilon, 1)
    return checked("a", a) * separation(1 - epsilon, epsilon)


def divergence(
    shares: Sequence[float], a: ArrayLike, b: ArrayLike, *, outliers: bool = False
) -> Floats:
    """The least Chernoff–Hellinger divergence between two groups (Abbe and Sandon).

    It is the exponent of maximum likelihood for any sizes. The smallest clusters attain it.
    """
    least, *others = np.sort(checked("a share", shares, 1))[:2]
    pairs = [least * eta(0, a, b)] if outliers else []
    if others:
        both = least + others[0]
        pairs.append(both * eta(least / both if both else 0.5, a, b))
    if not pairs:
        raise InputError("the divergence needs two clusters, or a cluster and outliers")
    least_of_pairs: Floats = np.min(pairs, axis=0)
    return least_of_pairs


@np.errstate(all="ignore")
def _excess(b: Floats, cost: Floats) -> Floats:
    """The ψ ≥ 0 with I(b, b + ψ) = cost."""
    # Bernstein's inequality starts Newton's method above the root of a convex function.
    psi = np.sqrt(2 * b * cost) + 2 * cost / 3
    for _ in range(6):
        psi = psi - (rate(b, b + psi) - cost) / _log_ratio(b + psi, b)
    return np.where(psi > 0, psi, 0.0)


def general_slack(shares: Sequence[float], a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats]:
    """The best ψ₁ and ψ₂ for Theorem 8, where a ≥ b. The paper's λ* is (b + ψ₁ + ψ₂)·log n/n."""
    a, b = checked("a", a), checked("b", b)
    least, *others = np.sort(checked("a share", shares, 1))[:2]
    if not others:
        half = np.maximum(tau(a, b) - b, 0) / 2
        return half, half
    ratio = least / others[0] if least else 0.0

    # At the best choice the first three inequalities have equal sides, and imply the fourth.
    def surplus(cost: Floats, a: Floats, b: Floats) -> Floats:
        return rate(a, np.minimum(a, b + _excess(b, cost) + _excess(b, ratio * cost))) - cost

    cost = find_root(surplus, np.zeros_like(a), rate(a, np.minimum(a, b)), a, b)
    return _excess(b, cost)[()], _excess(b, ratio * cost)[()]


def general_exponent(shares: Sequence[float], a: ArrayLike, b: ArrayLike) -> Floats:
    """The least left side among the inequalities of Theorem 8, at the best ψ₁ and ψ₂."""
    first, second = general_slack(shares, a, b)
    return min(shares) * rate(a, np.minimum(a, checked("b", b) + first + second))


def corollary_1_slack(a: ArrayLike, b: ArrayLike) -> Floats:
    """The ψ with I(a, b + 2ψ) = I(b, b + ψ)."""
    return general_slack((0.5, 0.5), a, b)[0]


def corollary_1_exponent(least_share: ArrayLike, a: ArrayLike, b: ArrayLike) -> Floats:
    """ρ_min·I(b, b + ψ), with the ψ of `corollary_1_slack`."""
    return checked("a share", least_share, 1) * 2 * general_exponent((0.5, 0.5), a, b)


def corollary_2_exponent(least_share: ArrayLike, a: ArrayLike, b: ArrayLike) -> Floats:
    """ρ_min·I(b, b + ψ) with ψ = (τ - b)/2. As b falls to 0 it tends, slowly, to ρ_min·a/2."""
    a, b = checked("a", a), checked("b", b)
    cost = np.where(b == 0, a / 2, rate(b, (b + tau(a, b)) / 2))
    return checked("a share", least_share, 1) * cost


def remark_2_exponent(
    least_share: ArrayLike, a: ArrayLike, b: ArrayLike, *, clusters: int, outliers: bool
) -> Floats:
    """What the hardest sizes with this ρ_min allow: ρ_min·I(b, τ), and ρ_min·(√a - √b)²."""
    against_cluster = separation(a, b) if clusters > 1 else np.inf
    against_outliers = eta(0, a, b) if outliers else np.inf
    return checked("a share", least_share, 1) * np.minimum(against_cluster, against_outliers)
