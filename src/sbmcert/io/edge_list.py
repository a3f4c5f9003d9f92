"""Edge lists in text: plain, CSV, SNAP, KONECT, Gset, NetworkX's, and Matrix Market coordinates."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.runtime import require_memory
from sbmcert.io import arrow
from sbmcert.io.assemble import Edges
from sbmcert.io.columns import (
    EdgeColumns,
    choose_columns,
    find_name,
    named_ends,
    split_option,
    word,
)
from sbmcert.io.headers import Heading, find_heading, is_numeric
from sbmcert.io.ids import doubts, id_array
from sbmcert.io.limits import check_size
from sbmcert.io.options import ReadOptions, yes_or_no
from sbmcert.io.source import Source
from sbmcert.io.table import Lines, Row, Table
from sbmcert.io.text import counted, examples, shown
from sbmcert.io.weights import WeightReader, look_like_times, presence

if TYPE_CHECKING:
    import pyarrow as pa

_KONECT = re.compile(rb"% *(sym|asym|bip)[ \t]+(\w+)[ \t]*[\r\n]")
_DICT_ROW = re.compile(rb"(?:#.*\n)*+[^{\n]+ \{(?:'.*)?\}\r?\n")


def read_edge_list(source: Source, options: ReadOptions) -> Graph:
    rewrite = _weights_from_dicts(options) if _DICT_ROW.match(source.head) else None
    table = Table(source, options.get("delimiter"), rewrite=rewrite)
    header = yes_or_no(options.get("header"))
    counts = _declared_counts(table, header)
    heading = Heading(1, []) if counts else find_heading(table, header, _header_test(options))
    columns = _columns(table, heading, {**options, "weight": None} if rewrite else options)
    edges, notes = _read_rows(table, heading.start, columns, options)
    rows = sum(map(len, edges.sources))

    if counts and (table.width == 3 or counts[1] == rows):
        _number_vertices(source, table.rows[0].line, edges, *counts, starts=(1, 0))
        notes.insert(0, f"the counts on line {table.rows[0].line}")
    elif counts:
        notes.insert(0, f"header on line {table.rows[0].line}")
    else:
        notes[:0] = heading.notes()
        _check_first_row(table, heading, edges, notes, header)
    if edges.weights and not columns.named and not counts and look_like_times(edges.weights):
        raise InputError(
            f"{edges.place(0, 0)}: column {(columns.weight or 0) + 1} looks like timestamps or "
            "dates; give --unweighted, or --columns 1,2,3 if these are weights"
        )
    notes += _column_notes(table, heading, columns, options)
    summary = f"{source.name}: {counted(rows, 'row')} {table.describe()}, {', '.join(notes)}"
    assert edges.ids is not None
    return edges.build(options, [summary, *doubts(edges.ids, "ids")])


def read_coordinates(source: Source, options: ReadOptions, weighted: bool) -> Graph:
    """Matrix Market's sparse form. SciPy's reader would take `1,5` for 1, and tells no lines."""
    table = Table(source, " ")
    size = table.rows[0]
    counts = _whole_numbers(size)
    if len(counts) != 3 or counts[0] != counts[1]:
        cause = f"a graph needs a square matrix, and the size is {shown(' '.join(size.cells))}"
        raise source.error(size.line, cause)
    check_size(source.name, counts[0], counts[2])
    if len(table.rows) > 1 and table.rows[1].filled != 2 + weighted:
        raise source.error(table.rows[1].line, f"the banner promises {2 + weighted} fields")
    edges, _ = _read_rows(table, 1, EdgeColumns(0, 1, 2 if weighted else None), options)
    _number_vertices(source, size.line, edges, counts[0], counts[2], starts=(1,))
    return edges.build(options, [f"{source.name}: Matrix Market, {counts[2]:,} entries"])


def _weights_from_dicts(options: ReadOptions) -> Callable[[bytes], bytes]:
    """`networkx.write_edgelist` ends each row with a dict, such as {'weight': 4}."""
    name = options.get("weight")
    key = re.escape(repr(name or "weight")).encode()
    weighted = re.compile(rb" \{(?:.*, )?%b: (?:np\.\w+\()?([^,})\n]*).*\}(?=\r?\n)" % key)
    # An attribute that was asked for by name must be there.
    default = b" missing" if name else b" 1"
    return lambda text: re.sub(rb" \{.*\}(?=\r?\n)", default, weighted.sub(rb" \1", text))


def _whole_numbers(row: Row) -> list[int]:
    cells = row.cells[: row.filled]
    whole = all(cell.isascii() and cell.isdigit() and len(cell) < 100 for cell in cells)
    return [int(cell) for cell in cells] if whole else []


def _declared_counts(table: Table, header: bool | None) -> tuple[int, int] | None:
    """n and m from a first row `n m` that cannot be an edge, or that is said to be a header."""
    numbers = _whole_numbers(table.rows[0])
    if header is False or len(numbers) < 2:
        return None
    short = len(numbers) == 2 and table.width == 3
    long = len(numbers) == 3 and table.width == 2 and numbers[0] == numbers[1]
    if not (short or long or (header and len(numbers) == table.width == 2)):
        return None
    if short or long:
        check_size(f"{table.source.name}, line {table.rows[0].line}", numbers[0], numbers[-1])
    return numbers[0], numbers[-1]


def _header_test(options: ReadOptions) -> Callable[[list[str]], bool]:
    given = split_option(options.get("columns") or ())
    by_name = not all(str(name).isdigit() for name in given)
    return lambda cells: (
        named_ends(cells) is not None
        or (by_name and all(find_name(cells, name) is not None for name in given))
        or (len(cells) > 2 and word(cells[2]) == "weight")
    )


def _columns(table: Table, heading: Heading, options: ReadOptions) -> EdgeColumns:
    source, body = table.source, table.rows[heading.start :]
    if not body:
        raise source.error(None, "there are no edges below the header")
    width = max(table.width, len(heading.names))
    if heading.names and len(heading.names) < width and options.get("columns") is None:
        cause = f"the header has {len(heading.names)} names for {width} columns; give --columns"
        raise source.error(heading.line, cause)
    if (banner := _KONECT.match(source.head)) and options.get("columns") is None:
        if banner[1] == b"bip" or banner[2] == b"dynamic":
            cause = (
                "its two sides reuse the same ids" if banner[1] == b"bip" else "edges come and go"
            )
            raise source.error(1, f"{cause}; to read it as a plain edge list, give --columns")
        return EdgeColumns(0, 1, 2 if width > 2 else None, named=width > 3)
    if options.get("columns") is None and not heading.names:
        _refuse_other_layouts(table, body)
    try:
        return choose_columns(heading.names, width, lambda k: is_numeric(body, k, 0), options)
    except InputError as error:
        raise source.error(heading.line or body[0].line, str(error)) from None


def _refuse_other_layouts(table: Table, body: list[Row]) -> None:
    if all(row.filled > 2 and re.fullmatch(r"<?[-=]+>?", row.cells[1]) for row in body):
        cause = f"{shown(body[0].cells[1])} is hardly an id; give --columns 1,3"
        raise table.source.error(body[0].line, cause)
    if len({row.filled for row in body}) > 3 and all(map(_whole_numbers, table.rows)):
        cause = "the rows have many lengths; if they are lists of neighbours, give --format metis"
        raise table.source.error(body[0].line, cause)


def _read_rows(
    table: Table, start: int, columns: EdgeColumns, options: ReadOptions
) -> tuple[Edges, list[str]]:
    name, names = table.source.name, _core.Names()
    wanted = [column for column in columns[:3] if column is not None]
    unweighted = options.get("unweighted")
    reader = WeightReader(table, options.get("decimal"))

    def convert(cells: list[pa.Array], lines: Lines) -> tuple[Indices, Indices, Floats, Lines]:
        weigh = presence if unweighted else reader
        weights = weigh(cells[2], lines) if cells[2:] else np.empty(0)
        return arrow.encode(names, cells[0]), arrow.encode(names, cells[1]), weights, lines

    blocks, rows, kept = [], 0, 0
    for block in table.scan(start, wanted, convert, may_be_empty=wanted[2:] if unweighted else ()):
        blocks.append(block)
        rows += len(block[0])
        kept += len(block[3].block.text)
        if len(blocks) % 16 == 0:
            check_size(name, 0, rows, weighted=len(wanted) == 3)
            require_memory(kept + 4 * names.bytes_held(), f"{name}: keeping its ids")
    sources, targets = [block[0] for block in blocks], [block[1] for block in blocks]
    weights, places = [block[2] for block in blocks], [block[3] for block in blocks]
    notes = reader.check()
    ids = id_array(names.rank(sources + targets))
    edges = Edges(name, len(ids), ids, sources, targets, weights if wanted[2:] else None)
    edges.line_of = lambda block, row: places[block].of(row)
    return edges, notes


def _number_vertices(
    source: Source, line: int, edges: Edges, n: int, m: int, starts: tuple[int, ...]
) -> None:
    """Hold the rows to the counts on `line`, and add the vertices that no row mentions."""
    check_size(source.name, n, m)
    rows, ids = sum(map(len, edges.sources)), edges.ids
    assert ids is not None
    declared = f"line {line} declares {counted(n, 'vertex', 'vertices')} and {counted(m, 'edge')}"
    if rows != m:
        cause = f"{declared}, but {counted(rows, 'row')} follow; mend that line, or the rows"
        raise source.error(None, cause)
    start = 0 if 0 in starts and len(ids) and ids[0] == 0 else 1
    if ids.dtype == object or (len(ids) and not start <= ids[0] <= ids[-1] < start + n):
        valid = re.compile(r"0|[1-9][0-9]{0,10}")
        texts = enumerate(map(str, ids.tolist()))
        bad = next(
            k for k, text in texts if not (valid.fullmatch(text) and 0 <= int(text) - start < n)
        )
        block, row = next(
            (block, int(found.argmax()))
            for block, (u, v) in enumerate(zip(edges.sources, edges.targets, strict=True))
            if (found := (u == bad) | (v == bad)).any()
        )
        cause = f"the id {shown(ids[bad])} is not in {start}..{start + n - 1}, though {declared}"
        raise InputError(f"{edges.place(block, row)}: {cause}")
    if len(ids) < n:
        vertices = (ids - start).astype(np.int32)
        edges.sources = [vertices[codes] for codes in edges.sources]
        edges.targets = [vertices[codes] for codes in edges.targets]
    edges.n, edges.ids = n, np.arange(start, start + n)


def _check_first_row(
    table: Table, heading: Heading, edges: Edges, notes: list[str], header: bool | None
) -> None:
    """With all ids known, ask about a first row that may have been misjudged."""
    ids, first = edges.ids, table.rows[0]
    assert ids is not None
    answer = "give --header yes or --header no"
    if heading.names and ids.dtype == object:
        found = np.flatnonzero(np.isin(ids, np.array(heading.names, dtype=object))).tolist()
        if heading.guessed and found:
            cause = f"this looks like a header, but {shown(ids[found[0]])} is also an id; {answer}"
            raise table.source.error(heading.line, cause)
        # Among weights, a second header has already been refused as not a number.
        suspect = heading.line and len(found) == 2 and not header and not edges.weights
        if suspect and (again := edges.listings(*found)):
            cause = "the header comes again; remove it, or give --header yes if this is an edge"
            raise InputError(f"{edges.place(*again[0])}: {cause}")
    if heading.names or heading.start or header is not None:
        return
    numbers, rows = _whole_numbers(first), sum(map(len, edges.sources))
    if ids.dtype == np.int64 and table.width == len(numbers) == 2:
        n, m = numbers
        if m == rows - 1 > 0 and ids[0] >= 0 and np.all(ids[ids > n] == m):
            cause = f"'{n} {m}' may be an edge, or the numbers of vertices and edges; {answer}"
            raise table.source.error(first.line, cause)
    elif ids.dtype == object and rows > 1:
        ends = edges.sources[0][0], edges.targets[0][0]
        blocks = edges.sources + edges.targets
        if all(sum(np.count_nonzero(block == end) for block in blocks) == 1 for end in ends):
            row = examples(first.cells[:2])
            notes.append(f"so {row} is an edge, though no other row has either (see --header)")


def _column_notes(
    table: Table, heading: Heading, columns: EdgeColumns, options: ReadOptions
) -> list[str]:
    def title(column: int) -> str:
        name = "".join(heading.names[column : column + 1])
        return shown(name) if name else str(column + 1)

    notes = []
    if columns.weight is not None and not options.get("unweighted"):
        notes.append(f"weights in column {title(columns.weight)}")
    unused = [k for k in range(max(table.width, len(heading.names))) if k not in columns[:3]]
    if unused:
        titles = ", ".join([*map(title, unused[:5]), *["..."] * (len(unused) > 5)])
        notes.append(f"column{'s' * (len(unused) > 1)} {titles} ignored")
    if table.comments:
        notes.append(f"{counted(table.comments, 'comment')} among the rows skipped")
    return notes
