"""`recover`: find a partition, and judge it."""

from functools import partial
from typing import Any, Unpack

from sbmcert.api.call import Call
from sbmcert.api.inputs import Options
from sbmcert.io import write_labels
from sbmcert.io.files import PathName, deliver
from sbmcert.io.writing import check_label_ending
from sbmcert.results.result import Result
from sbmcert.search.ladder import climb

# So that there is time left for a bound.
_FOR_THE_START = 0.8


def recover(
    graph: Any,
    *,
    output: PathName | None = None,
    save_certificate: PathName | None = None,
    **options: Unpack[Options],
) -> Result:
    """Find the best partition that the time allows, and prove it optimal or bound the gap.

    Clusters are numbered from 0 in the order of their first vertices.

    Args:
        graph: a path, a SciPy or NumPy matrix, a NetworkX or igraph graph, or a table of edges.
        output: where to write the labels.
        save_certificate: where to write the proof, for `verify`.
        **options: those of the command line, such as `sizes`, `clusters`, `model` and `time_limit`.
    """
    check_label_ending(output)
    with Call("recover", options, graph, outputs=[output, save_certificate]) as call:
        model, start = call.start(_FOR_THE_START)
        result = Result.of(model, climb(model.problem, start, call.effort, model=model, adopt=True))
        found = call.named(result.partition)
    if found.names is not None and result.energy is None:
        result.sizes = [size for _, size in sorted(zip(found.names, found.sizes, strict=True))]
    writes = [
        (output, partial(write_labels, partition=found, inputs=call.inputs)),
        (save_certificate, partial(result.save_certificate, inputs=call.inputs)),
    ]
    return deliver(result, writes)
