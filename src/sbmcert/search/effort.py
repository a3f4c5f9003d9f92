"""The limits of one run, its clock, and its progress line."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from sbmcert.checker.bounds import Checker
from sbmcert.core.errors import InputError
from sbmcert.core.options import RUNGS

_QUIET_SECONDS = 0.5


@dataclass
class Effort:
    """The fields are those of EffortOptions. Making one starts the clock."""

    effort: str = RUNGS[-1]
    time_limit: float = 60.0
    seed: int = 0
    deterministic: bool = False
    exhaustive: bool = True
    threads: int | None = None
    progress: bool | Callable[[str], None] = False

    def __post_init__(self) -> None:
        if self.effort not in RUNGS:
            raise InputError(f"--effort is one of {', '.join(RUNGS)}, not {self.effort!r}")
        if not isinstance(self.time_limit, (float, Real)) or not self.time_limit > 0:
            raise InputError(f"--time-limit takes seconds above 0, not {self.time_limit!r}")
        if not isinstance(self.seed, (int, Integral)):
            raise InputError(f"--seed takes a whole number, not {self.seed!r}")
        self.seed = int(self.seed) % 2**64
        self._start = time.monotonic()
        self._shown_at = 0.0
        self._line: Any = None
        deadline = self._start + self.time_limit
        self.checker = Checker(self.seed, deterministic=self.deterministic, deadline=deadline)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def remaining(self) -> float:
        return max(self.time_limit - self.elapsed, 0.0)

    def show(self, status: Callable[[], str]) -> None:
        """Update the progress line, at most twice a second. Quick runs show nothing."""
        if not self.progress or self.elapsed < self._shown_at + _QUIET_SECONDS:
            return
        self._shown_at = self.elapsed
        text = f"{self._shown_at:.0f} s  {status()}"
        if callable(self.progress):
            self.progress(text)
        elif self._line is None:
            from tqdm import tqdm

            self._line = tqdm(desc=text, bar_format="{desc}", leave=False)
        else:
            self._line.set_description_str(text)

    def clear_progress(self) -> None:
        if self._line is not None:
            self._line.close()
            self._line = None
