"""Where trials run: local processes or a Dask cluster, both behind the standard Executor."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from sbmcert.core.errors import InputError, TooLargeError
from sbmcert.io.text import plain

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, so that no trial is cut short and recorded; die with it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_workers(count: int) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many tasks to keep queued on it.

    Unlike the standard pool, loky's needs no `__main__` guard and stays warm between sweeps.
    """
    from joblib.externals.loky import get_reusable_executor

    # loky replaces a worker whose memory has grown, as it must with large graphs. No task is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    executor = get_reusable_executor(
        count, timeout=30, env=_ONE_THREAD, initializer=_serve, initargs=(os.getpid(),)
    )
    try:
        yield executor, 8 * count
    except BrokenExecutor:
        raise TooLargeError(
            "a worker was killed, perhaps for lack of memory; run again to resume, "
            "with fewer --threads"
        ) from None
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise


@contextmanager
def dask_workers(address: str) -> Iterator[tuple[Executor, int]]:
    """The same for a cluster, whose scheduler reruns the tasks of a worker that dies."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("--scheduler needs Dask; install sbmcert with its extra [dask]") from None
    try:
        get_address_host_port(address)  # A client that meets a malformed one hangs as it closes.
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use the scheduler {plain(address)}: {plain(error)}") from None
    with client:
        try:
            # The floor leaves work for a cluster that has yet to grow.
            yield client.get_executor(pure=False), max(256, 4 * sum(client.nthreads().values()))
        except KilledWorker:
            raise TooLargeError(
                "one trial killed several workers, perhaps for lack of memory"
            ) from None
