"""Matrices in files: NumPy's, SciPy's, Matrix Market, and tables of numbers."""

from __future__ import annotations

import io
import re
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sbmcert.core.arrays import Floats
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.runtime import require_memory
from sbmcert.io.columns import EdgeColumns
from sbmcert.io.dialect import NUMBER
from sbmcert.io.edge_rows import number_vertices, read_rows, whole_numbers
from sbmcert.io.headers import Heading
from sbmcert.io.ids import rank_texts
from sbmcert.io.limits import check_expansion, check_size
from sbmcert.io.matrices import from_dense, from_entries, from_sparse
from sbmcert.io.numbers import as_floats
from sbmcert.io.options import ReadOptions, is_format_1
from sbmcert.io.source import Source
from sbmcert.io.table import Lines, Row, Table
from sbmcert.io.text import first_line, shown
from sbmcert.io.weights import WeightReader

if TYPE_CHECKING:
    import pyarrow as pa

_WIDEST_EDGE_LIST = 20


def with_summary(graph: Graph, summary: str) -> Graph:
    graph.notes = (summary, *graph.notes)
    return graph


def read_npy(source: Source) -> NDArray[Any]:
    content = source.whole(text=False)
    try:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # A damaged header can raise almost anything.
        raise source.error(None, f"this is not a NumPy array: {first_line(error)}") from None


def read_npz(source: Source, options: ReadOptions) -> Graph:
    import zipfile

    from scipy.sparse import load_npz

    content = source.whole(text=False)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_expansion(source.name, len(content), size)
        require_memory(2 * size, f"reading {source.name}")
        matrix = load_npz(io.BytesIO(content))
    except InputError:
        raise
    except Exception as error:  # A damaged archive can raise almost anything.
        cause = f"this zip archive is not a sparse matrix saved by SciPy: {first_line(error)}"
        raise source.error(None, cause) from None
    return with_summary(from_sparse(matrix, options, source.name), f"{source.name}: SciPy matrix")


def read_matrix_market(source: Source, options: ReadOptions) -> Graph:
    """SciPy's reader would take `1,5` for 1, and tells no lines."""
    banner = re.match(
        rb"%+matrixmarket\s+matrix\s+(coordinate|array)\s+"
        rb"(real|double|(?:unsigned-)?integer|pattern)\s+(general|symmetric)\b",
        source.head.lower(),
    )
    if banner is None:
        cause = "the Matrix Market banner must be of a real, integer or pattern matrix"
        raise source.error(1, f"{cause} that is general or symmetric")
    table = Table(source, " ", comments="#%")
    size, is_sparse, symmetric = table.rows[0], banner[1] == b"coordinate", banner[3] != b"general"
    counts, given = whole_numbers(size), shown(" ".join(size.cells))
    if len(counts) != 2 + is_sparse:
        form = "ROWS COLUMNS" + " ENTRIES" * is_sparse
        raise source.error(size.line, f"the size line, '{form}', is missing above {given}")
    if (n := counts[0]) != counts[1]:
        cause = f"the size line is missing above {given}, or the matrix is not square"
        raise source.error(size.line, cause)
    if not is_sparse:
        matrix = _read_array(table, n, symmetric, options)
        graph = from_dense(matrix, options, source.name, np.arange(1, n + 1))
        return with_summary(graph, f"{source.name}: Matrix Market, dense")
    check_size(source.name, n, counts[2])
    weighted = banner[2] != b"pattern"
    if len(table.rows) > 1 and table.rows[1].filled != 2 + weighted:
        raise source.error(table.rows[1].line, f"the banner promises {2 + weighted} fields")
    entries, _ = read_rows(table, 1, EdgeColumns(0, 1, 2 if weighted else None), options)
    number_vertices(source, size.line, entries, n, counts[2], starts=(1,))
    entries.oriented = not symmetric
    graph = entries.build(options) if is_format_1(options) else from_entries(entries, options)
    return with_summary(graph, f"{source.name}: Matrix Market, {counts[2]:,} entries")


def _read_array(table: Table, n: int, symmetric: bool, options: ReadOptions) -> Floats:
    """Matrix Market's dense form: the columns in turn, from the diagonal down if symmetric."""
    source, reader = table.source, WeightReader(table, {**options, "decimal": "."})
    require_memory(24 * n * n, f"{source.name}: a dense matrix of {n:,} rows")
    values = np.concatenate([[], *table.scan(1, [0], lambda cells, lines: reader(cells[0], lines))])
    if len(values) != (expected := n * (n + 1) // 2 if symmetric else n * n):
        cause = f"this size needs {expected:,} values, and {len(values):,} follow"
        raise source.error(table.rows[0].line, cause)
    if not symmetric:
        return values.reshape(n, n).T
    matrix = np.zeros((n, n))
    upper = np.triu_indices(n)
    matrix[upper] = matrix.T[upper] = values
    return matrix


def _looks_like_matrix(body: list[Row], skipped: int, n: int, has_words: bool) -> bool:
    """Whether the first rows are numbers, symmetric as far as they go unless words name them."""
    cells = [row.cells[skipped : skipped + n] for row in body]
    is_whole = len(cells) == n or (0 < len(cells) < n and n > _WIDEST_EDGE_LIST)
    if not is_whole or not all(len(row) == n and all(map(NUMBER.fullmatch, row)) for row in cells):
        return False
    corner = [cell.replace(",", ".") for row in cells for cell in row[: len(cells)]]
    square = as_floats(corner).reshape(len(cells), -1)
    return has_words or np.allclose(square, square.T, atol=0)


def read_adjacency(table: Table, heading: Heading, options: ReadOptions) -> Graph | None:
    """A square table of numbers, perhaps with the vertices' names above it and beside it.

    None if the format is not given, and the table does not look like one.
    """
    import pyarrow as pa

    source, width = table.source, table.width
    top = heading.start - (heading.line is not None)
    first, *below = table.rows[top:]
    names, beside = first.cells[: first.filled], [row.cells[0] for row in below]
    repeats_top = len(set(beside)) == len(beside) > 0 and set(beside) <= set(names[1 - width :])
    has_corner = top < heading.start or (width > 3 and not NUMBER.fullmatch(names[0]))
    is_named = repeats_top and has_corner and len(set(names[1 - width :])) == width - 1
    # pandas writes the numbers of the columns for their names. A matrix would repeat them beside.
    is_numbered = names == [str(k) for k in range(max(width, 4))] and not repeats_top
    has_top = is_named or top < heading.start or is_numbered
    n, body = width - is_named, table.rows[top + has_top :]
    if options.get("format") != "matrix":
        has_words = is_named and not all(map(NUMBER.fullmatch, beside))
        is_matrix = _looks_like_matrix(body, is_named, n, has_words)
        is_small = width == 3 and not is_named
        if is_small:  # Three rows of three could as well be edges.
            is_doubtful = is_matrix and all(row.cells[k] == "0" for k, row in enumerate(body))
        else:
            is_doubtful = is_named and not is_matrix and len(body) == n
        if is_doubtful:
            columns = ",".join(str(k + 1) for k in range(is_named, min(width, is_named + 3)))
            cause = "this may be an adjacency matrix or an edge list"
            raise source.error(first.line, f"{cause}; give --format matrix, or --columns {columns}")
        if is_small or not is_matrix:
            return None
    require_memory(24 * n * n, f"{source.name}: a dense matrix of {n:,} rows")
    reader = WeightReader(table, options)

    def convert(columns: list[pa.Array], lines: Lines) -> tuple[list[str], Floats]:
        values = reader(pa.concat_arrays(columns[is_named:]), lines._replace(rows=len(columns[0])))
        return columns[0].to_pylist(), values.reshape(n, -1).T

    blocks = list(table.scan(top + has_top, range(width), convert))
    matrix = np.concatenate([np.empty((0, n)), *(values for _, values in blocks)])
    notes = [f"{source.name}: an adjacency matrix {table.describe()}", *reader.check()]
    if len(matrix) != n:
        cause = f"a matrix of {n:,} columns has {len(matrix):,} rows"
        raise source.error(None, f"{cause}; for an edge list, give --columns")
    ids = None
    if has_top:
        beside = [name for block, _ in blocks for name in block] if is_named else names[-n:]
        ranks, ids = rank_texts([*beside, *names[-n:]])
        if not len(ids) == len(set(beside)) == len(set(names[-n:])) == n:
            raise source.error(first.line, "the rows and the columns must name each vertex once")
        matrix = matrix[np.ix_(np.argsort(ranks[:n]), np.argsort(ranks[n:]))]
    return with_summary(from_dense(matrix, options, source.name, ids), ", ".join(notes))
