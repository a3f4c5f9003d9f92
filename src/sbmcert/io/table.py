"""A text table: a sample of its first rows, and a threaded scan of its columns through Arrow."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from sbmcert._core import count_lines
from sbmcert.core.errors import InputError
from sbmcert.io import arrow
from sbmcert.io.dialect import (
    DELIMITER_NAMES,
    SAMPLE_ROWS,
    Dialect,
    TextError,
    delimiter_named,
    has_markup,
    sniff_delimiter,
)
from sbmcert.io.source import FIRST_BLOCK_BYTES, Block, Source
from sbmcert.io.text import counted, first_line, shown
from sbmcert.io.threads import in_order

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")

_PREAMBLE = re.compile(rb"(?:[ \t\r\n]*[\r\n]|[ \t]*+[#%][^\r\n]*+)*+")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells, without empty ones at the end."""
        return max((k + 1 for k, cell in enumerate(self.cells) if cell), default=0)


def _rows(block: Block, delimiter: str) -> Iterator[Row]:
    """The slow way through a tidy block, which knows the line of each row."""
    reader = csv.reader(io.StringIO(block.text.decode(), newline=""), delimiter=delimiter)
    line = block.line
    try:
        for cells in reader:
            if cells:
                yield Row(line, cells)
            line = block.line + reader.line_num
    except csv.Error as error:
        raise TextError(first_line(error), line - block.line) from None


def commonest(counts: Sequence[int]) -> int:
    """The commonest of the counts. Early ones, which may be a title's, count for less."""
    return Counter(reversed(counts[len(counts) // 3 :])).most_common(1)[0][0]


class Lines(NamedTuple):
    """Where the rows of a block came from. The text is kept only if rows and lines differ."""

    block: Block
    delimiter: str

    def of(self, row: int) -> int:
        try:
            found = next(islice(_rows(self.block, self.delimiter), row, None), None)
        except TextError:
            found = None
        return found.line if found else self.block.line + row


class Table:
    def __init__(
        self,
        source: Source,
        delimiter: str | None,
        *,
        prefix: str = "--",
        rewrite: Callable[[bytes], bytes] | None = None,
    ) -> None:
        """`prefix` starts the names of the options for this file; `rewrite` sees each block."""
        self.source = source
        self.prefix = prefix
        self.comments = 0
        self.last_comment = ""
        """The comment just above the first row, which may name the columns."""
        self._blocks = source.blocks()
        if rewrite:
            self._blocks = (Block(line, rewrite(text)) for line, text in self._blocks)
        head = self._head()
        mark = delimiter_named(delimiter) if delimiter else self._sniff(head)
        self.dialect = Dialect(mark)
        self._first = self._tidied(head)
        try:
            self.rows = list(islice(_rows(self._first, mark), SAMPLE_ROWS))
        except TextError as error:
            raise source.error(head.line + error.lines, str(error)) from None
        if not self.rows:
            raise source.error(None, "the file has no rows")
        self.width = commonest([row.filled for row in self.rows])

    def _head(self) -> Block:
        """The first text below the opening comments."""
        for line, text in self._blocks:
            start = match.end() if (match := _PREAMBLE.match(text)) else 0
            if above := text[:start].strip():
                self.last_comment = above[max(map(above.rfind, b"\r\n")) + 1 :].decode()
            if start < len(text):
                line, text = line + count_lines(text[:start]), text[start:]
                if len(text) < FIRST_BLOCK_BYTES // 2:
                    text += next(self._blocks, Block(0, b"")).text
                return Block(line, text)
        raise self.source.error(None, "the file has no rows")

    def _sniff(self, head: Block) -> str:
        mark = sniff_delimiter(head.text, weighted_rows=self.prefix == "--")
        if mark is None:
            cause = "the rows can be split into two fields or, at spaces, three; give --delimiter"
            raise self.source.error(head.line, cause)
        return mark

    def _tidied(self, block: Block) -> Block:
        """Takes more blocks if this one ends inside quotes."""
        line, text = block
        while True:
            try:
                text, comments = self.dialect.tidy(text)
            except TextError as error:
                self.source.check_line_length(line + error.lines, len(text))
                more = list(islice(self._blocks, (len(text) >> 20) + 1)) if error.unfinished else []
                if not more:
                    raise self.source.error(line + error.lines, str(error)) from None
                text = b"".join([text, *(following.text for following in more)])
            else:
                self.comments += comments
                return Block(line, text)

    def describe(self) -> str:
        mark = self.dialect.delimiter
        return f"separated by {DELIMITER_NAMES[mark] + 's' if mark in DELIMITER_NAMES else mark}"

    def split(self, text: str) -> list[str]:
        """The cells of a comment that may be a header."""
        text = text.strip().lstrip("#%")
        mark = self.dialect.delimiter
        cells = text.split(mark if mark != " " and mark in text else None)
        return [cell.strip().strip('"') for cell in cells]

    def scan(
        self,
        start: int,
        wanted: Sequence[int],
        convert: Callable[[list[pa.Array], Lines], T],
        *,
        may_be_empty: Sequence[int] = (),
    ) -> Iterator[T]:
        """Call `convert` with the wanted columns of each block, from row `start` of the sample."""
        if start == len(self.rows):
            return iter(())
        body = self.rows[start:]
        width = max(commonest([row.filled for row in body]), max(wanted) + 1)
        if width - 1 in wanted and width - 1 not in may_be_empty:
            self.dialect = replace(self.dialect, trims_ends=True)
        else:
            width = max(width, commonest([len(row.cells) for row in body]))
        mark = self.dialect.delimiter
        required = [k for k, column in enumerate(wanted) if column not in may_be_empty]

        def attempt(text: bytes, delimiter: str) -> list[pa.Array] | None:
            columns = arrow.read_columns(text, delimiter, width, wanted)
            return (
                None
                if not columns or any(arrow.has_empty(columns[k]) for k in required)
                else columns
            )

        def parse(job: tuple[Block, bool]) -> T | None:
            (line, text), is_tidy = job
            columns = None
            if is_tidy:
                columns = attempt(text, mark)
            elif b" " not in text and (mark in " \t" or b"\t" not in text):
                columns = attempt(text, "\t" if mark == " " else mark)
            elif mark == " " and b"\t" not in text:
                columns = attempt(text, mark)
            if columns is None:
                try:
                    text = self.dialect.tidy(text)[0]
                except TextError as error:
                    raise self.source.error(line + error.lines, str(error)) from None
                if not text.strip(b"\n"):
                    return None
                columns = attempt(text, mark)
            if columns is None:
                raise self._fault(Block(line, text), width, [wanted[k] for k in required])
            simple = len(columns[0]) == count_lines(text)
            return convert(columns, Lines(Block(line, b"" if simple else text), mark))

        skipped = body[0].line - self._first.line
        first = b"".join(self._first.text.splitlines(keepends=True)[skipped:])
        rest = ((self._tidied(b), True) if has_markup(b.text) else (b, False) for b in self._blocks)
        results = in_order(parse, chain([(Block(body[0].line, first), True)], rest))
        return (result for result in results if result is not None)

    def _fault(self, block: Block, width: int, required: Sequence[int]) -> InputError:
        """The message for the first row that Arrow could not use."""
        try:
            for line, cells in _rows(block, self.dialect.delimiter):
                row = shown(self.dialect.delimiter.join(cells))
                if len(cells) != width:
                    remedy = (
                        "fill what is missing or empty" if len(cells) < width else "quote its names"
                    )
                    cause = (
                        f"{row} has {counted(len(cells), 'field')} {self.describe()}, not {width}; "
                        f"{remedy}, or give {self.prefix}delimiter"
                    )
                    return self.source.error(line, cause)
                for column in required:
                    if not cells[column]:
                        return self.source.error(line, f"field {column + 1} of {row} is empty")
        except TextError as error:
            return self.source.error(block.line + error.lines, str(error))
        return self.source.error(block.line, "the rows from here on cannot be split into fields")
