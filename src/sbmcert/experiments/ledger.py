"""The file of a running sweep. Rows are appended as they arrive, and count once they are whole."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sbmcert.core.errors import InputError, OutputError
from sbmcert.experiments.design import Experiment
from sbmcert.experiments.table import HEADER, Row, Table, encode, parse
from sbmcert.io.files import PathName, cannot_write, check_output, is_stream, open_output
from sbmcert.io.text import plain, shown


class Ledger:
    """The trials of one experiment that are done, each once, in memory and perhaps on disk."""

    def __init__(self) -> None:
        self.file: BinaryIO | None = None
        self.done: dict[tuple[int, int], Row] = {}

    def add(self, rows: list[Row]) -> None:
        self.done.update({(row["point"], row["trial"]): row for row in rows})
        self.append(encode(rows))

    def append(self, text: bytes) -> None:
        while text and self.file is not None:
            try:
                text = text[self.file.write(text) :]
            except OSError as error:
                raise cannot_write(self.file.name, error) from None

    def table(self) -> Table:
        return Table([self.done[key] for key in sorted(self.done)])

    def save(self, path: PathName) -> None:
        with open_output(path) as file:
            file.write(HEADER + encode(self.table().rows))


@contextmanager
def open_ledger(path: PathName | None, experiment: Experiment) -> Iterator[Ledger]:
    """Resume the file, or start it. If the block succeeds, leave it sorted by point and trial.

    A stream cannot be resumed, and gets its rows at the end. An interrupt or a failed write
    carries the finished trials as `.result`.
    """
    ledger = Ledger()
    if path is not None:
        check_output(path)
    try:
        if path is None:
            yield ledger
        elif is_stream(path):
            try:
                yield ledger
            finally:
                ledger.save(path)
        else:
            with _resumed(path, experiment, ledger):
                yield ledger
                ledger.save(path)
    except (OutputError, KeyboardInterrupt) as error:
        vars(error)["result"] = ledger.table() if ledger.done else None
        raise


@contextmanager
def _resumed(path: PathName, experiment: Experiment, ledger: Ledger) -> Iterator[None]:
    name, fingerprint = plain(path), experiment.fingerprint()
    with _locked(path) as file:
        text = file.read()
        rows, other_columns = parse(text, name)
        points = range(len(experiment.points))
        if any(row["experiment"] != fingerprint or row["point"] not in points for row in rows):
            raise InputError(
                f"{name} holds a different experiment; name another --output, or repeat the "
                "options that made it (only --trials may change)"
            )
        if other_columns:
            raise InputError(
                f"resuming {name} would lose its column {shown(other_columns[0])}; "
                "resume a copy without it"
            )
        ledger.add(rows)
        if rows and not text.startswith(HEADER + encode(rows)):
            for row in rows:  # Another program has saved it, and may have rounded the seeds.
                (row["seed"],) = experiment.trial_seeds(row["point"], [row["trial"]])
            ledger.save(path)
    # Saving may have put a new file in the place of the one that was locked.
    with _locked(path) as ledger.file:
        ledger.file.truncate(ledger.file.read().rfind(b"\n") + 1 if rows else 0)
        ledger.append(b"" if rows else HEADER)
        yield


@contextmanager
def _locked(path: PathName) -> Iterator[BinaryIO]:
    """The lock is on the file itself, so that even a killed sweep leaves nothing behind."""
    with open(path, "a+b", buffering=0) as file:
        try:
            _lock(file)
        except (BlockingIOError, PermissionError):
            raise InputError(f"another sweep is writing to {plain(path)}") from None
        except OSError:
            pass  # Some clusters' file systems have no locks.
        file.seek(0)
        yield file


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        file.seek(2**31 - 2)  # A locked byte cannot be read, so it lies beyond the rows.
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
