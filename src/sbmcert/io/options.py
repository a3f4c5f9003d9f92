"""How to read a graph and its labels. Each option is also a command-line option."""

from collections.abc import Hashable, Sequence
from typing import TypedDict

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
    label_header: bool | str | None
    label_columns: str | Sequence[Hashable] | None
    label_delimiter: str | None
    outlier_label: Hashable


_ANSWERS = {None: None, True: True, False: False, "yes": True, "no": False}
_CHOICES = {
    "format": FORMATS,
    "decimal": DECIMALS,
    "duplicates": DUPLICATES,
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


def outlier_label(options: ReadOptions) -> Hashable:
    return OUTLIER_LABEL if (label := options.get("outlier_label")) is None else label


def yes_or_no(answer: bool | str | None) -> bool | None:
    """The command line spells out its answers, since a flag that is off means 'not given'."""
    return _ANSWERS[answer]
