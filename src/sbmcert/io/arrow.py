"""The calls into Arrow.

Arrays cross as raw buffers, because `pyarrow.array` and `to_numpy` import pandas, which takes
longer than a small proof.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sbmcert import _core
from sbmcert.core.arrays import Indices

if TYPE_CHECKING:
    import pyarrow as pa


def read_columns(
    text: bytes, delimiter: str, width: int, wanted: Sequence[int]
) -> list[pa.Array] | None:
    """Some columns of strict CSV, as strings. None if there is no row, or one of another width."""
    import pyarrow as pa
    from pyarrow import csv

    # Arrow's own memory: a Python object that its reader thread lets go of during the
    # interpreter's exit would abort the process.
    pool = pa.system_memory_pool()  # measurably faster here than the default pool
    buffer = pa.allocate_buffer(len(text), pool)
    memoryview(buffer).cast("B")[:] = text
    names = [str(column) for column in range(width)]
    chosen = [names[column] for column in wanted]
    quoted = b'"' in text
    try:
        table = csv.read_csv(
            pa.BufferReader(buffer),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=delimiter, quote_char=quoted and '"', newlines_in_values=quoted
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(chosen, pa.string()),
                include_columns=chosen,
                check_utf8=False,
            ),
            memory_pool=pool,
        )
    except pa.ArrowInvalid:
        return None
    if not table.num_rows:
        return None
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def one_string(text: bytes) -> pa.Array:
    import pyarrow as pa

    offsets = pa.py_buffer(np.array([0, len(text)], dtype=np.int32))
    return pa.StringArray.from_buffers(1, offsets, pa.py_buffer(text))


def numbers(array: pa.Array, dtype: DTypeLike) -> NDArray[Any]:
    """A view of a numeric array that has no nulls."""
    values = np.frombuffer(array.buffers()[1] or b"", dtype, count=array.offset + len(array))
    return values[array.offset :]


def _offsets(strings: pa.Array) -> Indices:
    start = strings.offset
    return np.frombuffer(strings.buffers()[1], np.int32, count=start + len(strings) + 1)[start:]


def has_empty(strings: pa.Array) -> bool:
    offsets = _offsets(strings)
    return bool((offsets[1:] == offsets[:-1]).any())


def matches(strings: pa.Array, pattern: str) -> NDArray[np.bool_]:
    from pyarrow import compute

    found = compute.match_substring_regex(strings, pattern)
    return numbers(found.cast("uint8"), np.bool_)


def text_blocks(column: Any) -> list[pa.Array] | None:
    """A pandas, Polars or Arrow column of strings with no nulls, in blocks; None for any other."""
    kind = str(column.dtype if hasattr(column, "dtype") else column.type).lower()
    if not re.match(r"(large_)?str(?!uct)", kind) or not hasattr(column, "__arrow_c_stream__"):
        return None
    import pyarrow as pa

    strings = pa.chunked_array(column)
    if strings.null_count:
        return None
    return [chunk.cast("string") for chunk in strings.chunks if len(chunk)]


def encode(names: _core.Names, strings: pa.Array) -> Indices:
    return names.encode_texts(
        _offsets(strings), np.frombuffer(strings.buffers()[2] or b"", np.uint8)
    )
