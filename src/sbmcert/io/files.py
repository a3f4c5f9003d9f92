"""File names, and output files that are written whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sbmcert.core.errors import InputError
from sbmcert.io.text import plain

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
}


def format_suffix(path: PathName) -> str:
    """The ending that tells the format: `.csv` for `Edges.CSV.gz`."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    packed = any(suffix == compression.suffix for compression in COMPRESSIONS)
    return os.path.splitext(stem)[1] if packed else suffix


def check_output(path: PathName, inputs: Iterable[object] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the paths among `inputs`."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {plain(path)}: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {plain(path)}: there is no folder {plain(target.parent)}")
    for source in inputs:
        is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
        if is_file and target.exists() and target.samefile(source):  # type: ignore[arg-type]
            raise InputError(f"{plain(path)} is an input; name another file for the output")


def check_outputs(paths: Iterable[PathName | None], inputs: Sequence[object]) -> None:
    """Before a long job, check each output that was asked for, and that no two are one file."""
    seen = set()
    for path in paths:
        if path is not None:
            check_output(path, inputs)
            if (resolved := Path(path).resolve()) in seen:
                raise InputError(f"two outputs name the same file, {plain(path)}")
            seen.add(resolved)


@contextmanager
def replacing(path: PathName, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Give a temporary path with the same ending, which becomes `path` if the block succeeds."""
    check_output(path, inputs)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or a device must be written to, not replaced.
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".{os.urandom(6).hex()}-{Path(path).name[-50:]}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {plain(path)}: {error.strerror}") from None
    try:
        if target.exists():
            temporary.chmod(target.stat().st_mode | 0o200)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
