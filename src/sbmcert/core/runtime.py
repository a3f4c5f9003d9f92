"""Threads and memory: what a computation may take from the machine."""

import os
from pathlib import Path
from types import TracebackType

from sbmcert import _core
from sbmcert.core.errors import InputError, TooLargeError

_NEVER_REFUSED = 2**27


class ThreadLimit:
    """Within this block, kernels use at most `threads` threads. None changes nothing."""

    def __init__(self, threads: int | None) -> None:
        if threads is not None and not 1 <= threads <= 4096:
            raise InputError(f"--threads must be between 1 and 4096, not {threads}")
        self._threads = threads

    def __enter__(self) -> None:
        if self._threads is not None:
            self._before = _core.set_thread_limit(self._threads)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if self._threads is not None:
            _core.set_thread_limit(self._before)


def memory_budget() -> int:
    """Bytes that one step may allocate: half of what the machine, container or ulimit gives."""
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:
        limits.append(address_space)
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (text := container.read_text().strip()).isdigit():
        limits.append(int(text))
    return min(limits) // 2


def fits_in_memory(size: float) -> bool:
    return size <= _NEVER_REFUSED or size <= memory_budget()


def require_memory(size: float, job: str, advice: str = "") -> None:
    """Refuse a job of `size` bytes before it starts, rather than be killed during it."""
    if not fits_in_memory(size):
        raise TooLargeError(
            f"{job} needs about {size / 2**30:,.1f} GiB, and the limit here is "
            f"{memory_budget() / 2**30:,.1f} GiB{'; ' if advice else ''}{advice}"
        )
