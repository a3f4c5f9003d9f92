import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from sbmcert import _core, read_graph
from sbmcert.core.errors import TooLargeError

CAPPED = """
import resource, sys
import igraph, pyarrow.compute, pyarrow.csv, scipy.sparse, sbmcert.io
sbmcert._core.set_thread_limit(2)
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**31, size + 2**31))
for path in sys.argv[1:]:
    try:
        print(sbmcert.read_graph(path).n)
    except sbmcert.core.errors.TooLargeError:
        print("refused")
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
HEADERS = {
    "gset.txt": "{n} 1\n1 2 1\n",
    "a.mtx": "%%MatrixMarket matrix coordinate pattern symmetric\n{n} {n} 1\n2 1\n",
    "a.graph": "{n} 1\n2\n1\n",
    "a.net": "*Vertices {n}\n*Edges\n1 2\n",
}


@pytest.mark.no_sanitizer
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_huge_headers_and_bombs_are_refused_under_a_memory_cap(write, tmp_path):
    paths = [
        write(text.format(n=n), f"{n}-{name}")
        for name, text in HEADERS.items()
        for n in (10**12, 2 * 10**9)
    ]
    for k, unit in enumerate([b"0", b"\n", b"1 2\n", b"# c\n"]):
        # 10 GB, as gzip members end to end.
        paths.append(write(gzip.compress(unit * (10**7 // len(unit))) * 1000, f"bomb{k}.gz"))
    with zipfile.ZipFile(tmp_path / "bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.npy", bytes(50_000_000))
    paths += [tmp_path / "bomb.npz", write(f"0 {2**62}\n99999999 {10**22}\n", "sparse.txt")]
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    *answers, peak_kib = run.stdout.split()
    assert answers == ["refused"] * (len(paths) - 1) + ["4"]
    assert int(peak_kib) < 2**19


@pytest.mark.parametrize("content", ["a" * 3_000_000, 'a,b\n"' + "c\n" * 2_000_000])
def test_an_endless_row_is_refused(write, monkeypatch, content):
    monkeypatch.setattr("sbmcert.io.source.MAX_LINE_BYTES", 2**20)
    with pytest.raises(TooLargeError, match="longer than 1 MiB"):
        read_graph(write(content))


def test_two_to_the_31_entries_are_refused():
    blocks = [np.zeros(2**20, dtype=np.int32)] * 2**10
    with pytest.raises(ValueError, match="too many edges"):
        _core.graph_from_edges(1, blocks, blocks)


def test_reading_text_imports_neither_scipy_nor_pandas(write):
    code = (
        "import sys; from sbmcert.io import as_partition, write_labels;"
        "write_labels(sys.argv[3], as_partition(*sys.argv[1:3]));"
        "print(sorted({'scipy', 'pandas', 'polars'} & set(sys.modules)))"
    )
    paths = write("a;b;1,5\n"), write("a 0\nb 1\n", "labels.txt"), write("", "out.txt")
    assert subprocess.check_output([sys.executable, "-c", code, *paths], text=True) == "[]\n"
