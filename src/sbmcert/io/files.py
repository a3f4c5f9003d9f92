"""File names, and outputs: checked before a job, and written whole or not at all."""

import errno
import io
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

from sbmcert.core.errors import InputError, OutputError
from sbmcert.core.runtime import require_memory
from sbmcert.io.text import first_line, plain

Delivered = TypeVar("Delivered")
PathName = str | os.PathLike[str]


class Compression(NamedTuple):
    suffix: str
    module: str
    magic: bytes


COMPRESSIONS = (
    Compression(".gz", "gzip", rb"\x1f\x8b"),
    Compression(".bz2", "bz2", rb"BZh[1-9]1AY&SY"),
    Compression(".xz", "lzma", rb"\xfd7zXZ"),
)


SUFFIX_FORMATS = {
    ".graph": "metis",
    ".metis": "metis",
    ".mtx": "mtx",
    ".npz": "npz",
    ".npy": "npy",
    ".gml": "gml",
    ".graphml": "graphml",
    ".net": "pajek",
    ".paj": "pajek",
    ".gexf": "gexf",
    ".sif": "sif",
    ".parquet": "parquet",
    ".qubo": "qubo",
    ".sparse": "biqmac",
}


def format_suffix(path: PathName) -> str:
    """The ending that tells the format: `.csv` for `Edges.CSV.gz`."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    packed = any(suffix == compression.suffix for compression in COMPRESSIONS)
    return os.path.splitext(stem)[1] if packed else suffix


_DESCRIPTOR_NAME = re.compile(r"/(?:dev|proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")
_MOST_LINKS = 40
_STANDARD_INPUT, _STANDARD_OUTPUT, _STANDARD_ERROR = range(3)


def _descriptor_name(path: PathName) -> re.Match[str] | None:
    """Follow links, but stop at /dev/fd/N: behind it is a file that someone is still writing."""
    name = os.fspath(path)
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(name))
        match = _DESCRIPTOR_NAME.fullmatch(os.path.join(folder, os.path.basename(name)))
        if match or not os.path.islink(name):
            return match
        name = os.path.join(folder, os.readlink(name))
    return None


def _identity(file: PathName | int) -> tuple[int, int] | None:
    """What all names of an ordinary file share. None for anything else."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):
            return status.st_dev, status.st_ino
    return None


def _descriptor(path: PathName) -> int | None:
    """The file, already open in this process, that an output names."""
    if os.fspath(path) == "-":
        return _STANDARD_OUTPUT
    if (match := _descriptor_name(path)) and match["process"] in (None, str(os.getpid())):
        return int(match["number"])
    if identity := _identity(path):
        return next(
            (each for each in (_STANDARD_OUTPUT, _STANDARD_ERROR) if _identity(each) == identity),
            None,
        )
    return None


def is_standard_output(path: PathName) -> bool:
    """Whether the path is `-`, /dev/stdout, or the file that standard output is redirected to."""
    return _descriptor(path) == _STANDARD_OUTPUT


def is_stream(path: PathName) -> bool:
    """Whether an output is a pipe, a device or an open file: to be added to, never replaced."""
    if _descriptor(path) is not None or _descriptor_name(path):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def output_name(path: PathName) -> str:
    return "standard output" if os.fspath(path) == "-" else plain(path)


def cannot_write(path: PathName, error: BaseException) -> OutputError:
    reason = getattr(error, "strerror", None) or first_line(error)
    return OutputError(f"cannot write {output_name(path)}: {reason}")


def _temporary_name(target: Path) -> Path:
    return target.with_name(f".sbmcert-{os.urandom(6).hex()}")


def _probe(path: PathName) -> None:
    """Raise what writing would raise, and change nothing."""
    name = os.fspath(path)
    if name == "-":
        return
    if (descriptor := _descriptor(name)) is not None:
        os.write(descriptor, b"")
        return
    if os.path.isdir(name) or not os.path.basename(name):
        raise ValueError("it is a folder")
    try:
        mode = os.stat(name).st_mode
    except FileNotFoundError:
        target = Path(os.path.realpath(name))
        if not target.parent.is_dir():
            raise ValueError(f"there is no folder {target.parent}") from None
        # Permissions do not tell of read-only disks, quotas or folders such as /proc.
        temporary = _temporary_name(target)
        try:
            temporary.touch(exist_ok=False)
        finally:
            temporary.unlink(missing_ok=True)
        return
    if stat.S_ISREG(mode) or stat.S_ISSOCK(mode):
        os.close(os.open(name, os.O_WRONLY))
    elif not os.access(name, os.W_OK):  # To open and close a pipe would end its reader's input.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def check_output(path: PathName, inputs: Iterable[object] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the paths among `inputs`."""
    if not os.fspath(path):
        raise InputError("the name of an output is empty")
    try:
        _probe(path)
    except (OSError, ValueError) as error:
        raise cannot_write(path, error) from None
    identity = _identity(_STANDARD_OUTPUT if os.fspath(path) == "-" else path)
    names = (os.fspath(source) for source in inputs if isinstance(source, str | os.PathLike))
    if identity and identity in (_identity(_STANDARD_INPUT if n == "-" else n) for n in names):
        raise InputError(f"{output_name(path)} is an input; name another file for the output")


def check_outputs(paths: Iterable[PathName | None], inputs: Sequence[object] = ()) -> None:
    """Before a long job, check each output that was asked for, and that no two are one file."""
    seen = set()
    for path in paths:
        if path is None or os.fspath(path) == os.devnull:
            continue
        check_output(path, inputs)
        place = _descriptor(path) or _identity(path) or os.path.normcase(os.path.realpath(path))
        if place in seen:
            raise InputError(f"two outputs name the same file, {output_name(path)}")
        seen.add(place)


class _Forward(io.BufferedIOBase):
    """A stream that cannot seek. A zip writer would otherwise go back, which `>>` does not."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        return self._stream.write(data)


@contextmanager
def _appending(path: PathName) -> Iterator[Any]:
    descriptor = _descriptor(path)
    if descriptor == _STANDARD_OUTPUT:
        sys.stdout.flush()
    # Opening /dev/stdout anew would give a second position in the same file.
    with open(path, "ab") if descriptor is None else open(descriptor, "wb", closefd=False) as file:
        yield _Forward(file)


@contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    """A file that one may write but not replace, such as a mounted one, is filled at the end."""
    temporary, exists = _temporary_name(target), target.exists()
    try:
        try:
            temporary.touch(exist_ok=False)
        except OSError as error:
            if not exists or error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            buffer = io.BytesIO()
            yield buffer
            target.write_bytes(buffer.getbuffer())
            return
        with temporary.open("wb") as file:
            if exists:
                with suppress(PermissionError):  # Some file systems have no modes.
                    temporary.chmod(target.stat().st_mode)
            yield file
        try:
            temporary.replace(target)
        except OSError:
            from shutil import copyfile

            copyfile(temporary, target)
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def open_output(path: PathName, inputs: Iterable[object] = ()) -> Iterator[IO[bytes]]:
    """A binary file that becomes `path` if the block succeeds. A stream is written as it comes.

    Raises:
        OutputError: if writing fails.
        BrokenPipeError: if the reader of standard output has left, as `head` does.
    """
    check_output(path, inputs)
    try:
        with _appending(path) if is_stream(path) else _replacing(Path(path).resolve()) as file:
            yield file
    except OSError as error:
        if isinstance(error, BrokenPipeError) and is_standard_output(path):
            raise
        raise cannot_write(path, error) from None


def deliver(
    result: Delivered, writes: Iterable[tuple[PathName | None, Callable[[PathName], object]]]
) -> Delivered:
    """Call `write(path)` for each pair that has a path, even if others fail; return `result`.

    Raises:
        OutputError: naming each file that failed. It holds `.result`, as does an interrupt.
    """
    failures, broken_pipe = [], None
    for path, write in writes:
        if path is None:
            continue
        try:
            write(path)
        except BrokenPipeError as error:
            broken_pipe = error
        except (InputError, OSError, MemoryError) as error:
            named = isinstance(error, InputError) and output_name(path) in str(error)
            failures.append(str(error if named else cannot_write(path, error)))
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["result"] = result
            raise
    if failures:
        raise OutputError("; ".join(failures), result)
    if broken_pipe:
        raise broken_pipe
    return result


@contextmanager
def open_seekable(path: PathName) -> Iterator[IO[bytes]]:
    """A binary input that can seek. A pipe, or standard input for `-`, is read into memory."""
    piped = os.fspath(path) == "-"
    with open(_STANDARD_INPUT if piped else path, "rb", closefd=not piped) as file:
        if _identity(file.fileno()) and file.tell() == 0:
            yield file
            return
        buffer = io.BytesIO()
        while block := file.read(2**20):
            buffer.write(block)
            require_memory(2 * buffer.tell(), f"reading {input_name(path)}")
    buffer.seek(0)
    yield buffer


def input_name(path: PathName) -> str:
    return "standard input" if os.fspath(path) == "-" else plain(path)
