"""Which theorems speak of a random model, and where their thresholds lie."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sbmcert.core.arrays import Floats
from sbmcert.theory import exponents
from sbmcert.theory.setting import Setting

Kind = Literal["sharp", "sufficient", "necessary", "worst case"]


@dataclass(frozen=True)
class Condition:
    """The statement that `exponent(a, noise) > 1`. The noise is b, or ε in the censored model."""

    source: str
    formula: str
    kind: Kind
    """A "worst case" condition is necessary for the hardest sizes, and perhaps not for these."""
    exponent: Callable[[Floats, Floats], Floats]
    signed: bool = False

    def critical_a(self, noise: ArrayLike, signal: ArrayLike = 1.0) -> Floats:
        """The a at which the exponent equals `signal`; infinite if there is none."""
        from scipy.optimize.elementwise import bracket_root

        noise, signal = exponents.checked("b", noise), exponents.checked("signal", signal)
        floor = np.zeros_like(noise) if self.signed else noise

        def surplus(a: Floats, noise: Floats, signal: Floats) -> Floats:
            return self.exponent(a, noise) - signal

        found = bracket_root(
            surplus, floor, floor + 16, xmin=floor, factor=16, maxiter=24, args=(noise, signal)
        )
        root = exponents.find_root(surplus, floor, found.bracket[1], noise, signal)
        return np.where(signal == 0, floor, np.where(found.success, root, np.inf))[()]


def conditions_of(setting: Setting) -> list[Condition]:
    """The conditions for the setting's model and shares. The first defines its *signal*."""
    family, shares = setting.family, setting.shares
    r, least, outliers = len(shares), min(shares), setting.outlier_share > 0
    divergence = partial(exponents.divergence, shares, outliers=outliers)
    any_sizes = partial(Condition, formula="Chernoff-Hellinger divergence", exponent=divergence)
    if family.signed:
        formula = "a(sqrt(1 - epsilon) - sqrt(epsilon))^2"
        return [Condition("Theorems 6 and 7", formula, "sharp", exponents.censored_exponent, True)]
    if family.outliers:
        general = partial(exponents.general_exponent, shares)
        first = partial(exponents.corollary_1_exponent, least)
        second = partial(exponents.corollary_2_exponent, least)
        hardest = partial(exponents.remark_2_exponent, least, clusters=r, outliers=outliers)
        return [
            Condition("Theorem 8", "least rho I at the best psi_1, psi_2", "sufficient", general),
            Condition("Corollary 1", "rho_min I(b, b+psi), best psi", "sufficient", first),
            Condition("Corollary 2", "rho_min I(b, (b+tau)/2)", "sufficient", second),
            any_sizes("Abbe and Sandon", kind="necessary"),
            Condition("Remark 2", "divergence of the hardest sizes", "worst case", hardest),
        ]

    def equal(a: Floats, b: Floats) -> Floats:
        return exponents.separation(a, b) / r

    eta = partial(Condition, formula="eta(rho, a, b)", exponent=partial(exponents.eta, shares[0]))
    if r == 2 and not family.known_sizes:
        return [
            Condition("Theorem 3", "(sqrt(a) - sqrt(b))^2/2", "sufficient", equal),
            eta("Theorem 2", kind="necessary"),
        ]
    if family.known_sizes and not family.two_clusters and least == max(shares):
        return [Condition("Theorems 4 and 5", f"(sqrt(a) - sqrt(b))^2/{r}", "sharp", equal)]
    if r == 2:
        return [eta("Theorems 1 and 2", kind="sharp")]
    return [any_sizes("Abbe and Sandon; Perry and Wein", kind="sharp")]


def signal_of(setting: Setting) -> float | None:
    """The exponent of the model's main theorem; None where a < b, which no theorem covers."""
    if setting.a < setting.b:
        return None
    return float(conditions_of(setting)[0].exponent(np.array(setting.a), np.array(setting.noise)))
