import errno
import io
import json
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import sbmcert
from sbmcert import InputError, OutputError
from sbmcert.cli import COMMANDS, main
from sbmcert.io.files import check_output, check_outputs, deliver, open_output, open_seekable

SAMPLE = ["sample", "--n", "40", "--a", "8", "--b", "1"]
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, /dev/fd or /dev/full")


def command(*words):
    return [sys.executable, "-m", "sbmcert", *map(str, words)]


def write_new(path):
    with open_output(path) as file:
        file.write(b"new")


@linux
@pytest.mark.parametrize(
    "name", ["", ".", "new/", "no/file", "old/file", "x" * 300, "loop", "nul\0", "/proc/file"]
)
def test_an_unwritable_path_is_found_and_nothing_changes(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("old").write_text("old")
    os.symlink("loop", "loop")
    with pytest.raises(InputError, match=r"cannot write|is empty"):
        check_output(name)
    check_outputs(["old", "y" * 255, None, os.devnull, os.devnull])
    assert (sorted(os.listdir()), Path("old").read_text()) == (["loop", "old"], "old")


@linux
def test_a_descriptor_that_is_closed_or_for_reading_is_refused():
    with open(__file__) as file:
        for number in (file.fileno(), 987):
            with pytest.raises(InputError, match="cannot write"):
                check_output(f"/dev/fd/{number}")


@linux
def test_two_names_for_standard_output_are_one_file():
    with pytest.raises(InputError, match="same file"):
        check_outputs(["-", "/dev/stdout"])


@linux
@pytest.mark.parametrize("mode", ["wb", "ab"])
@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_an_open_file_is_added_to_and_an_archive_in_it_is_whole(tmp_path, mode, name):
    with open(tmp_path / "log", mode, buffering=0) as log:
        os.symlink(f"/dev/fd/{log.fileno()}", tmp_path / "link")
        log.write(b"before")
        with open_output(tmp_path / name.format(log.fileno())) as file:
            np.savez(file, numbers=np.arange(5))
        log.write(b"after")
    text = (tmp_path / "log").read_bytes()
    assert (text[:6], text[-5:]) == (b"before", b"after")
    assert np.load(io.BytesIO(text[6:-5]))["numbers"].tolist() == [0, 1, 2, 3, 4]


@linux
def test_a_link_stays_a_link_and_a_pipe_a_pipe(tmp_path):
    os.symlink("target", link := tmp_path / "link")
    write_new(link)
    assert (link.is_symlink(), (tmp_path / "target").read_bytes()) == (True, b"new")
    os.mkfifo(pipe := tmp_path / "pipe")
    check_output(pipe)
    with ThreadPoolExecutor() as background:
        background.submit(write_new, pipe)
        with open_seekable(pipe) as file:
            assert (file.read(), file.seek(1), file.read()) == (b"new", 1, b"ew")
    assert pipe.is_fifo()


@pytest.mark.parametrize(("step", "number"), [("touch", errno.EACCES), ("replace", errno.EBUSY)])
def test_a_file_in_a_locked_folder_or_mounted_alone_is_written(write, monkeypatch, step, number):
    def refuse(*_, **__):
        raise OSError(number, os.strerror(number))

    path = write("old")
    monkeypatch.setattr(Path, step, refuse)
    write_new(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["new"]


@linux
def test_a_failed_write_loses_neither_the_result_nor_the_other_files(tmp_path):
    paths = ["/dev/full", None, tmp_path / "good", tmp_path / "gone" / "file"]
    with pytest.raises(OutputError, match=r"/dev/full: No space.*gone/file") as caught:
        deliver("verdict", [(path, write_new) for path in paths])
    assert pickle.loads(pickle.dumps(caught.value)).result == "verdict"
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


@linux
def test_the_command_prints_the_report_and_then_the_failure(monkeypatch, capsys):
    def run(arguments):
        deliver(sbmcert.certify(1 - np.eye(4), [0, 0, 1, 1]), [("/dev/full", write_new)])

    monkeypatch.setattr("sbmcert.cli.certify.run", run)
    assert main(["certify", "graph", "labels", "--json"]) == 2
    shown = capsys.readouterr()
    assert json.loads(shown.out)["objective"] == 2
    assert "cannot write /dev/full" in shown.err


@linux
@pytest.mark.parametrize("name", ["-", "/dev/stdout", "log"])
def test_standard_output_gets_the_file_alone_and_a_log_is_kept(tmp_path, name):
    assert main([*SAMPLE, "-o", str(tmp_path / "graph")]) == 0
    (tmp_path / "log").write_text("before\n")
    with open(tmp_path / "log", "a") as log:
        done = subprocess.run(
            command(*SAMPLE, "-o", name), cwd=tmp_path, stdout=log, stderr=subprocess.PIPE
        )
    assert (tmp_path / "log").read_text() == "before\n" + (tmp_path / "graph").read_text()
    assert done.stderr.startswith(b"Wrote 40 vertices")
    assert sorted(os.listdir(tmp_path)) == ["graph", "graph.labels", "log"]


@linux
def test_a_reader_that_leaves_is_no_error_and_the_other_file_is_written(tmp_path):
    read, write = os.pipe()
    os.close(read)
    words = command(*SAMPLE, "-o", "-", "--labels", tmp_path / "labels")
    done = subprocess.run(words, stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (done.returncode, done.stderr) == (141, b"")
    assert len((tmp_path / "labels").read_text().splitlines()) == 40


def test_json_does_not_share_standard_output(capsys):
    assert main(["recover", "graph", "-o", "-", "--json"]) == 2
    assert "--json needs standard output" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_help_and_reports_print_in_any_encoding(write, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(shown := io.BytesIO(), encoding))
    for name in COMMANDS:
        with pytest.raises(SystemExit, match="0"):
            main([name, "--help"])
    assert main([*SAMPLE, "-o", str(write("").with_name("图"))]) == 0
    assert shown.getvalue().count(b"usage:") == len(COMMANDS)
    assert rb"\u56fe.labels" in shown.getvalue()


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_during_a_write_leaves_the_old_file_alone(write, monkeypatch, how, status):
    def write_half(path, graph):
        with open_output(path) as file:
            file.write(b"half")
            signal.raise_signal(how)

    path = write("old")
    monkeypatch.setattr("sbmcert.io.write_graph", write_half)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main([*SAMPLE, "-o", str(path)]) == status
    finally:
        signal.signal(signal.SIGINT, before)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
