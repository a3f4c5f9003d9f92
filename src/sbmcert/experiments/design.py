"""An experiment: the points of its grid, what each trial checks, and the seed of each trial."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import product
from typing import Any

import numpy as np

from sbmcert.core.errors import InputError
from sbmcert.experiments.checks import CHECKS
from sbmcert.experiments.sampling import LARGEST_SEED
from sbmcert.search.effort import Effort
from sbmcert.theory import general_slack, tau
from sbmcert.theory.conditions import conditions_of
from sbmcert.theory.setting import Setting, listed, make_setting, real_number, whole_number

MOST_POINTS = 10**6
PENALTY_RULES = ("likelihood", "theorem", "degrees")


@dataclass(frozen=True)
class Protocol:
    """All that a trial needs to know, besides its setting and its seed."""

    checks: tuple[str, ...]
    penalty: float | str
    inlier_penalty: float | None
    effort: str
    time_limit: float

    def fixed_penalty(self, setting: Setting) -> float | None:
        """The penalty, or None where the model's own rule sets it from the densities or degrees."""
        if self.penalty != "theorem":
            return None if isinstance(self.penalty, str) else self.penalty
        n, a, b = setting.at_size()[0], setting.a, setting.b
        if setting.family.outliers:
            return (b + float(sum(general_slack(setting.shares, a, b)))) * math.log(n) / n
        return float(tau(a, b)) * math.log(n) / n


@dataclass(frozen=True)
class Point:
    setting: Setting
    signal: float | None = None
    """The signal that was asked for, if a was solved from it."""


@dataclass(frozen=True)
class Experiment:
    points: tuple[Point, ...]
    protocol: Protocol
    seed: int

    # The two digests below are part of the table's format. Changing either needs a new version.

    def fingerprint(self) -> str:
        """Equal for two sweeps just when they differ in nothing but the number of trials."""
        p = self.protocol
        grid = [_identity(point.setting) for point in self.points]
        parts = [self.seed, p.checks, p.penalty, p.inlier_penalty, p.effort, p.time_limit, grid]
        # The letter keeps readers from taking it for a number.
        return "x" + _digest(parts).hex()

    def trial_seeds(self, point: int, trials: list[int]) -> list[int]:
        """Seeds depend on a point's parameters, and not on its place in the grid."""
        identity = _identity(self.points[point].setting)
        return [int.from_bytes(_digest([self.seed, identity, trial])) for trial in trials]


def _identity(setting: Setting) -> list[object]:
    return [setting.model, *setting.at_size()[:2], setting.a, setting.b, setting.epsilon]


def _digest(value: object) -> bytes:
    # Six bytes survive as a number in spreadsheets, and in floating point.
    return blake2b(json.dumps(value).encode(), digest_size=6).digest()


def design(model: str, grid: Mapping[str, Any], protocol: Protocol, seed: int) -> Experiment:
    """Check everything that can be checked before the first trial."""
    points = tuple(dict.fromkeys(_points(model, grid)))
    for point in points:
        point.setting.at_size()
    protocol = _checked(protocol, points[0].setting)
    return Experiment(points, protocol, whole_number("seed", seed, 0, LARGEST_SEED))


def _points(model: str, grid: Mapping[str, Any]) -> Iterator[Point]:
    axes = {name: listed(values) for name, values in grid.items() if values is not None}
    for name in axes.keys() & {"rho", "sizes"}:
        if not any(np.iterable(value) for value in axes[name]):
            axes[name] = [axes[name]]
    if ("a" in axes) == ("signal" in axes):
        raise InputError("give either --a or --signal")
    if not 0 < math.prod(map(len, axes.values())) <= MOST_POINTS:
        raise InputError(f"a grid needs between 1 and {MOST_POINTS:,} points")
    signals = [real_number("signal", signal, 1e6) for signal in axes.pop("signal", ())]
    for values in product(*axes.values()):
        parameters: dict[str, Any] = {"a": 0} | dict(zip(axes, values, strict=True))
        setting = make_setting(model, **parameters)
        if not signals:
            yield Point(setting)
            continue
        roots = conditions_of(setting)[0].critical_a(setting.noise, signals)
        if not np.isfinite(roots).all():
            raise InputError("with these parameters no a gives that --signal; give --a instead")
        for signal, a in zip(signals, roots, strict=True):
            # Rounded, so that the last bits of the root cannot change a seed.
            parameters["a"] = float(f"{a:.6g}")
            yield Point(make_setting(model, **parameters), signal)


def _checked(protocol: Protocol, setting: Setting) -> Protocol:
    asked, family = listed(protocol.checks), setting.family
    if not asked or not all(check in CHECKS for check in asked):
        raise InputError(f"--checks takes some of {', '.join(CHECKS)}, not {protocol.checks!r}")
    effort = Effort({"effort": protocol.effort, "time_limit": protocol.time_limit})
    penalty, inlier_penalty = protocol.penalty, protocol.inlier_penalty
    if not isinstance(penalty, str):
        penalty = real_number("penalty", penalty, 1e6)
    elif penalty not in PENALTY_RULES:
        raise InputError(f"--penalty takes a number or {', '.join(PENALTY_RULES)}, not {penalty!r}")
    if penalty != PENALTY_RULES[0] and (family.known_sizes or family.signed):
        raise InputError(f"--penalty has no meaning in the model {setting.model}")
    if inlier_penalty is not None:
        if family.known_sizes or not family.outliers:
            raise InputError(f"--inlier-penalty has no meaning in the model {setting.model}")
        inlier_penalty = real_number("inlier-penalty", inlier_penalty, 1e6)
    return replace(
        protocol,
        checks=tuple(check for check in CHECKS if check in asked),
        penalty=penalty,
        inlier_penalty=inlier_penalty,
        time_limit=float(effort.time_limit),
    )
