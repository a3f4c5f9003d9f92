"""Reports, on standard output unless a file is being written there."""

import argparse
import io
import json
import sys
from typing import Any, TextIO

from sbmcert.core.errors import InputError

EXIT_STATUS = {"optimal": 0, "suboptimal": 3, "undecided": 4}


def escape_unprintable() -> None:
    """Show what the output's encoding lacks as an escape, the way standard error does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def report_stream(arguments: argparse.Namespace) -> TextIO:
    """Standard output holds one thing, so that the next program can read it."""
    outputs = (name for name in vars(arguments) if name == "output" or name.startswith("save_"))
    for name in outputs:
        if (path := getattr(arguments, name)) is None:
            continue
        from sbmcert.io.files import is_standard_output

        if is_standard_output(path):
            if getattr(arguments, "json", False):
                raise InputError("--json needs standard output to itself; name a file instead")
            return sys.stderr
    return sys.stdout


def print_result(result: Any, arguments: argparse.Namespace) -> None:
    as_json = getattr(arguments, "json", False)
    text = json.dumps(result.to_dict(), allow_nan=False) if as_json else result
    print(text, file=arguments.report_stream, flush=True)
