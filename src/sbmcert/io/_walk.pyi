from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmcert.core.arrays import Floats, Indices

def plain_integers(values: list[Any]) -> NDArray[np.int64] | None: ...
def factorize(values: list[Any], codes: dict[Any, int]) -> Indices: ...
def look_up(values: list[Any], codes: dict[Any, int]) -> Indices: ...
def adjacency_edges(
    adjacency: Iterable[Any], index: dict[Any, int], key: Hashable, directed: bool, multiple: bool
) -> tuple[Indices, Indices, Floats, int]: ...
