"""The command line: arguments and printing only.

Each command is a module here with `add_arguments(parser)` and `run(arguments) -> exit status`.
A module imports NumPy and the rest of the package inside `run`, so that `--help` is instant.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from sbmcert.core.errors import InputError

COMMANDS = {
    "certify": "judge a given partition: optimal, suboptimal or undecided",
    "recover": "find a partition and judge it",
    "verify": "recheck a saved certificate",
    "sdp": "solve a model's semidefinite relaxation",
    "compare": "certificates, SDP, exhaustive and local search, side by side",
    "threshold": "the exact-recovery threshold of a random model",
    "sample": "draw a graph from a random model",
    "sweep": "run trials over a grid of parameters",
    "plot": "draw a sweep, or one graph and its partition",
}

BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="sbmcert",
        description="Prove that a graph partition is optimal, find a better one, or bound the gap.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            module = import_module(f"sbmcert.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    if arguments.command is None and not arguments.version:
        parser.error("name a command")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        if arguments.version:
            print("sbmcert", import_module("sbmcert").__version__)
            return 0
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Stops the interpreter from reporting the same failure again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (InputError, OSError, MemoryError) as error:
        reason = "out of memory" if isinstance(error, MemoryError) else error
        print(f"sbmcert: error: {reason}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("sbmcert: interrupted", file=sys.stderr)
        return INTERRUPTED
    return status
