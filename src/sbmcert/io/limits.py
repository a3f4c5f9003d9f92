"""The largest inputs that are read. docs/files.md states them."""

from sbmcert.core.errors import TooLargeError
from sbmcert.core.runtime import require_memory

MAX_VERTICES = 2**31 - 2
MAX_EDGES = 2**30 - 1  # so that the stored entries, two for each edge, number fewer than 2^31
MAX_LINE_BYTES = 2**26
MAX_WEIGHT = 1e100

# Real graph files shrink at most some tens of times; a decompression bomb, hundreds.
MAX_EXPANSION = 200
ALWAYS_EXPANDED = 2**25


def check_size(name: str, vertices: int, edges: int, weighted: bool = False) -> None:
    """Refuse a graph that is beyond the limits, or that would not fit in memory."""
    sizes = (vertices, MAX_VERTICES, "vertices"), (edges, MAX_EDGES, "edges")
    for count, limit, noun in sizes:
        if count > limit:
            raise TooLargeError(f"{name}: {count:,} {noun} are too many; the limit is {limit:,}")
    size = 64 * vertices + (40 if weighted else 16) * edges
    counts = " and ".join(f"{count:,} {noun}" for count, _, noun in sizes if count)
    require_memory(size, f"{name}: a graph of {counts}")


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_EXPANDED, MAX_EXPANSION * packed):
        raise TooLargeError(
            f"{name}: it expands to more than {MAX_EXPANSION} times its size; "
            "if that is intended, decompress it first"
        )
