"""Lets a search that has no result until it returns finish early on Ctrl-C, and not fail."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType

from sbmcert import _core


@contextmanager
def interrupts_as_deadline() -> Iterator[list[KeyboardInterrupt]]:
    """In this block, the first interrupt is put in the list, and makes every deadline pass."""
    caught: list[KeyboardInterrupt] = []

    def defer(handler: Callable[..., object], number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except KeyboardInterrupt as interrupt:
            if caught:
                raise
            caught.append(interrupt)
            _core.set_hurry(True)

    with ExitStack() as stack:
        stack.callback(_core.set_hurry, False)
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    stack.callback(signal.signal, number, handler)
                    signal.signal(number, partial(defer, handler))
        yield caught
