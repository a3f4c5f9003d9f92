"""The errors that sbmcert raises on purpose."""

from typing import Any


class InputError(ValueError):
    """A graph, a partition, a file or an option cannot be used. The message is one line."""


class CertificateError(InputError):
    """A saved certificate is damaged, belongs to another graph, or does not prove its claim."""


class OutputError(InputError):
    """A file could not be written. If the work was done by then, `result` holds it."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class TooLargeError(InputError):
    """The job is refused because it would exhaust time or memory."""
