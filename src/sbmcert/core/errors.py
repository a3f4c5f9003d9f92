"""The errors that sbmcert raises on purpose."""


class InputError(ValueError):
    """A graph, a partition, a file or an option cannot be used. The message is one line."""


class CertificateError(InputError):
    """A saved certificate is damaged, belongs to another graph, or does not prove its claim."""


class TooLargeError(InputError):
    """The job is refused because it would exhaust time or memory."""
