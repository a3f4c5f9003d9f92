"""`certify`: judge a given partition."""

from typing import Any, Unpack

from sbmcert.core.options import EffortOptions, ModelOptions, reject_unknown
from sbmcert.core.runtime import ThreadLimit
from sbmcert.io import ReadOptions, as_partition
from sbmcert.io.files import PathName, check_outputs
from sbmcert.models import build_model
from sbmcert.results.result import Result
from sbmcert.search.effort import Effort
from sbmcert.search.ladder import climb


class Options(ReadOptions, ModelOptions, EffortOptions, total=False):
    """Every option of reading, of the model and of effort."""


def only(options: Options, kind: Any) -> Any:
    """The options that belong to one of the TypedDicts."""
    return {name: value for name, value in options.items() if name in kind.__optional_keys__}


def certify(
    graph: Any,
    labels: Any,
    *,
    save_better: PathName | None = None,
    save_certificate: PathName | None = None,
    **options: Unpack[Options],
) -> Result:
    """Prove that a partition is optimal, or find a better one, or bound the gap.

    Args:
        graph: a path, a SciPy or NumPy matrix, a NetworkX or igraph graph, or a table of edges.
        labels: a path, a sequence, a mapping from vertices, a list of sets, or an attribute's name.
        save_better: where to write a better partition, if one is found.
        save_certificate: where to write the proof, for `verify`.
        **options: those of the command line, such as `model`, `effort` and `time_limit`.
    """
    reject_unknown("certify", options, Options.__optional_keys__)
    inputs = [graph, labels]
    check_outputs([save_better, save_certificate], inputs)
    with ThreadLimit(options.get("threads")):
        partition = as_partition(graph, labels, **only(options, ReadOptions))
        model = build_model(partition.graph, options, partition)
        result = climb(model, partition, Effort(**only(options, EffortOptions)))
    if save_better is not None and result.verdict == "suboptimal":
        from sbmcert.io import write_labels

        write_labels(save_better, result.best, inputs)
    if save_certificate is not None:
        result.save_certificate(save_certificate, inputs)
    return result
