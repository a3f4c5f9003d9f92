"""The results of a sweep: a CSV file with one row per trial. docs/experiments.md is its manual.

Rows are appended as they arrive, and a row counts once its newline is written. No cell needs
quoting. Every later release must read version 1.
"""

from __future__ import annotations

import csv
import fcntl
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from sbmcert.core.errors import InputError
from sbmcert.experiments.checks import CHECKS, OUTCOMES
from sbmcert.io.files import PathName, check_output, open_output
from sbmcert.io.text import plain

FORMAT = 1
COLUMNS: dict[str, Callable[[Any], Any]] = {
    "format": int,
    "experiment": str,
    "point": int,
    "trial": int,
    "seed": int,
    "model": str,
    "n": int,
    "a": float,
    "b": float,
    "epsilon": float,
    "clusters": int,
    "rho": float,
    "shares": str,
    "sizes": str,
    "signal": float,
    "prediction": float,
    "penalty": float,
    "inlier_penalty": float,
    "edges": int,
    **{column: str if column == "method" else int for each in CHECKS.values() for column in each},
}
_NEVER_BLANK = ("format", "experiment", "point", "trial", "seed", "model", "n", "a", "shares")
_HEADER = (",".join(COLUMNS) + "\n").encode()

Row = dict[str, Any]


def make_row(cells: Row) -> Row:
    """Every column in order, with its type, and None for a blank."""
    return {
        name: None if (value := cells.get(name)) in (None, "") else kind(value)
        for name, kind in COLUMNS.items()
    }


def grouped(rows: Iterable[Row], columns: Sequence[str]) -> dict[tuple[Any, ...], list[Row]]:
    """The rows for each combination of values in `columns`, in order of first appearance."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return groups


def values_of(rows: Iterable[Row], column: str) -> list[Any]:
    """The cells of a column that are not blank."""
    return [row[column] for row in rows if row[column] is not None]


@dataclass(repr=False)
class Table:
    """`pandas.DataFrame(table.rows)` makes a data frame of it. Printing it shows the rates."""

    rows: list[Row]

    @property
    def outcomes(self) -> list[str]:
        return [column for column in OUTCOMES if values_of(self.rows, column)]

    def __repr__(self) -> str:
        return f"<sbmcert sweep table: {len(self.rows):,} trials>"

    def __str__(self) -> str:
        shown = ("n", "sizes", "a", "b", "epsilon", "signal", "prediction")
        parameters = [column for column in shown if values_of(self.rows, column)]
        outcomes = self.outcomes
        lines = [[*parameters, "trials", *outcomes]]
        for rows in grouped(self.rows, ("experiment", "point")).values():
            cells = [_short(column, rows[0][column]) for column in parameters]
            results = [values_of(rows, column) for column in outcomes]
            rates = [f"{sum(each) / len(each):.2f}" if each else "-" for each in results]
            lines.append([*cells, str(len(rows)), *rates])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def _short(column: str, value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if column in ("signal", "prediction") else f"{value:.4g}"
    text = "-" if value is None else plain(value).replace(" ", "/")
    return text if len(text) <= 24 else text[:23] + "…"


def read_sweep(path: PathName) -> Table:
    """Open the table of a sweep, which may be unfinished, or still running."""
    with open(path, "rb") as file:
        return Table(_read(file, plain(path))[0])


def _read(file: BinaryIO, name: str) -> tuple[list[Row], int]:
    """The complete rows, and the number of bytes up to the end of the last."""
    header = file.readline(2**16)
    if _HEADER[:-1].startswith(header):
        return [], 0
    if not header.startswith(b"format,experiment,"):
        raise InputError(f"{name} is not the table of a sweep")
    body = file.read()
    body = body[: body.rfind(b"\n") + 1]
    reader = csv.DictReader((header + body).decode(errors="replace").splitlines())
    rows = []
    try:
        for cells in reader:
            if (version := int(cells["format"])) > FORMAT:
                raise InputError(f"{name} has format {version}, which needs a newer sbmcert")
            if list(cells) != list(COLUMNS) or None in cells.values():
                raise ValueError("the columns are not those of a sweep")
            rows.append(make_row(cells))
            if None in map(rows[-1].get, _NEVER_BLANK):
                raise ValueError("a parameter is blank")
    except InputError:
        raise
    except (ValueError, csv.Error) as error:
        raise InputError(f"{name}, line {reader.line_num}: {plain(error)}") from None
    return rows, len(header) + len(body)


def _encode(rows: Iterable[Row]) -> bytes:
    lines = (",".join("" if cell is None else str(cell) for cell in row.values()) for row in rows)
    return "".join(line + "\n" for line in lines).encode()


class Ledger:
    """The trials of one experiment that are done, each once, in memory and perhaps on disk."""

    def __init__(self, file: BinaryIO | None = None) -> None:
        self._file = file
        self.done: dict[tuple[int, int], Row] = {}

    def add(self, rows: list[Row]) -> None:
        if self._file is not None:
            self._file.write(_encode(rows))
            self._file.flush()
        self.done.update({(row["point"], row["trial"]): row for row in rows})

    def table(self) -> Table:
        return Table([self.done[key] for key in sorted(self.done)])


@contextmanager
def open_ledger(path: PathName | None, experiment: str) -> Iterator[Ledger]:
    """Resume the file, or start it. If the block succeeds, leave it sorted by point and trial."""
    if path is None:
        yield Ledger()
        return
    check_output(path)
    name = plain(path)
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"a sweep needs an ordinary file to resume from, and {name} is not one")
    with open(path, "a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another sweep is writing to {name}") from None
        file.seek(0)
        rows, length = _read(file, name)
        if any(row["experiment"] != experiment for row in rows):
            raise InputError(
                f"{name} holds a different experiment; name another --output, or repeat the "
                "options that made it (only --trials may change)"
            )
        file.truncate(length if rows else 0)
        file.write(b"" if rows else _HEADER)
        file.flush()
        ledger = Ledger(file)
        ledger.done = {(row["point"], row["trial"]): row for row in rows}
        yield ledger
        with open_output(path) as finished:
            finished.write(_HEADER + _encode(ledger.table().rows))
