"""How to read a graph and its labels. Each option is also a command-line option."""

from collections.abc import Hashable, Sequence
from typing import Any, TypedDict, cast

from sbmcert.core.errors import InputError
from sbmcert.core.options import DECIMALS, DUPLICATES, FORMATS, reject_unknown
from sbmcert.core.partition import OUTLIER_LABEL
from sbmcert.io.text import shown


class ReadOptions(TypedDict, total=False):
    """How to read a graph and its labels. docs/files.md describes each option."""

    format: str | None
    header: bool | str | None
    columns: str | Sequence[Hashable] | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    weight: Hashable
    unweighted: bool
    duplicates: str | None
    directed: bool
    undirected: bool
    loops: str | None
    comments: str | None
    vertex_weights: Any
    label_header: bool | str | None
    label_columns: str | Sequence[Hashable] | None
    label_delimiter: str | None
    outlier_label: Hashable


_ANSWERS = {None: None, True: True, False: False, "yes": True, "no": False}
_CHOICES = {
    "format": FORMATS,
    "decimal": DECIMALS,
    "duplicates": DUPLICATES,
    "loops": ("keep", "drop"),
    "comments": ("none", "#", "%", "#%", "%#"),
    "header": (True, False, "yes", "no"),
    "label_header": (True, False, "yes", "no"),
}


def check_options(function: str, options: ReadOptions) -> None:
    reject_unknown(function, options, ReadOptions.__optional_keys__)
    for name, choices in _CHOICES.items():
        if (value := options.get(name)) is not None and value not in choices:
            known = ", ".join(map(repr, choices))
            raise InputError(f"{name} must be one of {known}, not {shown(value)}")
    if options.get("unweighted") and options.get("weight") is not None:
        raise InputError("give --weight or --unweighted, not both")
    if options.get("directed") and options.get("undirected"):
        raise InputError("give --directed or --undirected, not both")


def as_format_1(options: ReadOptions) -> ReadOptions:
    """The options that read an input as release 0.1.0 did, slips included, for its certificates."""
    fixed = {"directed": False, "undirected": True, "loops": "drop", "comments": "#%"}
    return cast(ReadOptions, {**options, **fixed, "format_1": True})


def is_format_1(options: ReadOptions) -> bool:
    return "format_1" in options


def keeps_loops(options: ReadOptions) -> bool:
    return options.get("loops") != "drop"


def outlier_label(options: ReadOptions) -> Hashable:
    return OUTLIER_LABEL if (label := options.get("outlier_label")) is None else label


def yes_or_no(answer: bool | str | None) -> bool | None:
    """The command line spells out its answers, since a flag that is off means 'not given'."""
    return _ANSWERS[answer]
