"""SciPy and NumPy matrices, in memory or in files."""

from __future__ import annotations

import io
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmcert import _core
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.runtime import require_memory
from sbmcert.io.assemble import Edges, as_weights
from sbmcert.io.ids import Ids
from sbmcert.io.limits import MAX_WEIGHT, check_expansion, check_size
from sbmcert.io.options import ReadOptions
from sbmcert.io.source import Source
from sbmcert.io.text import counted, first_line

_KERNEL_VALUES = frozenset(map(np.dtype, ("f8", "f4", "i8", "i4", "i1")))
_MATRIX = "the matrix"


def _clean_rows(offsets: Any, columns: Any, values: Any) -> _core.Graph | None:
    """The graph, if these compressed rows are already symmetric, sorted and free of loops."""
    if values is not None and values.dtype not in _KERNEL_VALUES:
        values = values.view(np.int8) if values.dtype == bool else as_weights(values)
    try:
        core = _core.graph_from_rows(offsets, columns, values)
    except (TypeError, ValueError):
        return None
    return core if core and core.n and core.greatest_weight <= MAX_WEIGHT else None


def _check_matrix(name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        advice = "; for rows of edges, give format='edges'" if shape[1:] in ((2,), (3,)) else ""
        raise InputError(f"{name} must be square, and its shape is {shape}{advice}")
    if dtype.kind not in "biufO":
        raise InputError(f"{name} must hold real numbers, not {dtype}")
    check_size(name, shape[0], 0)


def _check_compressed(matrix: Any, rows: int, columns: int) -> None:
    """SciPy's kernels trust these arrays, and its own check passes some that would crash them."""
    offsets, indices = matrix.indptr, matrix.indices
    if offsets.shape != (rows + 1,) or indices.shape != matrix.data.shape[:1]:
        raise ValueError("indptr, indices and data have the wrong lengths")
    if offsets.dtype.kind != "i" or indices.dtype.kind != "i":
        raise ValueError("indptr and indices must be integers")
    if offsets[0] != 0 or offsets[-1] > len(indices) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("indptr must rise from 0 to the number of entries")
    used = indices[: offsets[-1]]
    if len(used) and not 0 <= used.min() <= used.max() < columns:
        raise ValueError("an index is out of range")


def _checked_copy(matrix: Any) -> Any:
    """A CSR copy in doubles, so that repeated entries add up without overflow."""
    from scipy import sparse

    shape, n = matrix.shape, matrix.shape[0]
    if matrix.format == "lil":
        lengths = [list(map(len, rows)) for rows in (matrix.rows, matrix.data)]
        if lengths[0] != lengths[1] or len(lengths[0]) != n:
            raise ValueError("rows and data have different lengths")
        matrix = matrix.tocsr()
    elif matrix.format == "dok":
        matrix = matrix.tocoo()
    values = matrix.data.astype(np.float64)
    if matrix.format == "coo":
        return sparse.coo_array((values, (matrix.row, matrix.col)), shape=shape).tocsr()
    if matrix.format == "dia":
        offsets = matrix.offsets.astype(np.int64).clip(-n - len(values), n + len(values))
        return sparse.dia_array((values, offsets), shape=shape).tocsr()
    height, width = values.shape[1:] if matrix.format == "bsr" else (1, 1)
    if not height or not width or n % height or n % width:
        raise ValueError("the blocks do not tile the matrix")
    _check_compressed(matrix, n // height, n // width)
    # The transpose is the same graph, so compressed columns are read as rows.
    kind: Any = sparse.bsr_array if matrix.format == "bsr" else sparse.csr_array
    return kind((values, matrix.indices.copy(), matrix.indptr.copy()), shape=shape).tocsr()


def from_sparse(
    matrix: Any, options: ReadOptions, name: str = _MATRIX, ids: Ids | None = None
) -> Graph:
    shape = matrix.shape
    compressed = matrix.format in ("csr", "csc") and not options.get("unweighted")
    if compressed and shape == (len(matrix.indptr) - 1,) * 2 and matrix.data.dtype.kind in "biuf":
        core = _clean_rows(matrix.indptr, matrix.indices, matrix.data)
        if core:
            return Graph(core, ids)
    _check_matrix(name, shape, matrix.dtype)
    try:
        rows = _checked_copy(matrix)
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise InputError(f"{name} is malformed: {first_line(error)}") from None
    rows.sum_duplicates()
    rows.eliminate_zeros()
    sources = np.repeat(np.arange(shape[0], dtype=np.int32), np.diff(rows.indptr))
    targets = rows.indices.astype(np.int32, copy=False)
    return _from_entries(Edges(name, shape[0], ids, [sources], [targets], [rows.data]), options)


def from_dense(
    matrix: NDArray[Any], options: ReadOptions, name: str = _MATRIX, ids: Ids | None = None
) -> Graph:
    _check_matrix(name, matrix.shape, matrix.dtype)
    if matrix.dtype == object:
        matrix = as_weights(matrix.ravel()).reshape(matrix.shape)
    present = matrix != 0
    sources, targets = np.divmod(np.flatnonzero(present), len(matrix) or 1)
    columns = [sources.astype(np.int32)], [targets.astype(np.int32)], [as_weights(matrix[present])]
    return _from_entries(Edges(name, len(matrix), ids, *columns), options)


def _from_entries(entries: Edges, options: ReadOptions) -> Graph:
    """From one block of distinct entries, in row order. A symmetric matrix has no repeats."""
    assert entries.weights is not None
    sources, targets, values = entries.sources[0], entries.targets[0], entries.weights[0]
    check_size(entries.name, entries.n, len(sources) // 2)
    notes = ["ignored the weights"] if options.get("unweighted") else []
    usable = True
    if loops := np.count_nonzero(diagonal := sources == targets):
        usable = bool(np.isfinite(values[diagonal]).all())
        sources, targets, values = sources[~diagonal], targets[~diagonal], values[~diagonal]
        notes.append(f"dropped {counted(int(loops), 'self-loop')}")
    offsets = np.searchsorted(sources, np.arange(entries.n + 1, dtype=np.int32)).astype(np.int32)
    core = _clean_rows(offsets, targets, None if options.get("unweighted") else values)
    if core and usable:
        return Graph(core, entries.ids, (", ".join(notes),) if notes else ())
    return entries.build(
        options, [f"{entries.name} is not symmetric: each entry is read as an edge"]
    )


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
        cause = f"this is not a sparse matrix saved by SciPy: {first_line(error)}"
        raise source.error(None, cause) from None
    return with_summary(from_sparse(matrix, options, source.name), f"{source.name}: SciPy matrix")


def read_matrix_market(source: Source, options: ReadOptions) -> Graph:
    from sbmcert.io.edge_list import read_coordinates

    banner = re.match(
        rb"%+matrixmarket\s+matrix\s+(coordinate|array)\s+(real|double|integer|pattern)\s+"
        rb"(general|symmetric)\b",
        source.head.lower(),
    )
    if banner is None:
        cause = "the Matrix Market banner must be of a real, integer or pattern matrix"
        raise source.error(1, f"{cause} that is general or symmetric")
    if banner[1] == b"coordinate":
        return read_coordinates(source, options, weighted=banner[2] != b"pattern")
    matrix = _read_array(source, symmetric=banner[3] == b"symmetric")
    graph = from_dense(matrix, options, source.name, np.arange(1, len(matrix) + 1))
    return with_summary(graph, f"{source.name}: Matrix Market, dense")


def _read_array(source: Source, symmetric: bool) -> NDArray[Any]:
    """Matrix Market's dense form: the columns in turn, from the diagonal down if symmetric."""
    from sbmcert.io.table import Table
    from sbmcert.io.weights import WeightReader

    table = Table(source, " ")
    line, size = table.rows[0]
    if len(size) != 2 or size[0] != size[1] or not re.fullmatch("[0-9]{1,9}", size[0]):
        raise source.error(line, "a graph needs a square matrix")
    n, reader = int(size[0]), WeightReader(table, ".")
    require_memory(24 * n * n, f"{source.name}: a dense matrix of {n:,} rows")
    values = np.concatenate([[], *table.scan(1, [0], lambda cells, lines: reader(cells[0], lines))])
    if len(values) != (expected := n * (n + 1) // 2 if symmetric else n * n):
        raise source.error(line, f"this size needs {expected:,} values, and {len(values):,} follow")
    if not symmetric:
        return values.reshape(n, n)
    matrix = np.zeros((n, n))
    upper = np.triu_indices(n)
    matrix[upper] = matrix.T[upper] = values
    return matrix


def with_summary(graph: Graph, summary: str) -> Graph:
    graph.notes = (summary, *graph.notes)
    return graph
