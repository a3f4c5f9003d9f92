import copy
import csv
import io
import math
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from brute_force import scores
from joblib import Parallel, delayed

import sbmcert
from sbmcert.cli import main
from sbmcert.core.partition import Partition
from sbmcert.experiments.design import Protocol, design
from sbmcert.experiments.ledger import open_ledger
from sbmcert.experiments.trial import misclassified

sweep = partial(sbmcert.sweep, progress=False, threads=2)
SMALL = {"n": 100, "a": [4, 8], "b": 1, "trials": 5}
LONG = {"n": 1500, "a": [4, 7], "b": 1, "trials": 150}
LONG_COMMAND = "sweep --n 1500 --a 4 7 --b 1 --trials 150 --threads 2 -o"
MODELS = {
    "bisection": {"b": 1, "rho": 0.4},
    "penalized": {"b": 1},
    "multisection": {"b": 1, "clusters": 3},
    "censored": {"epsilon": 0.1},
    "general": {"b": 1, "rho": [0.4, 0.4]},
    "general-penalized": {"b": 1, "rho": [0.4, 0.4]},
}


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("waited in vain")


def line_count(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    path = tmp_path_factory.mktemp("sweep") / "whole.csv"
    sweep(output=path, **LONG)
    return path.read_bytes()


@pytest.mark.parametrize("model", MODELS)
def test_every_method_fails_far_below_the_threshold_and_succeeds_far_above(model):
    table = sweep(model, n=600, signal=[0.15, 1, 5], trials=12, **MODELS[model])
    frame = pd.DataFrame(table.rows)
    rates = frame.groupby("signal")[["dual", "local", "stable", "witness"]].mean()
    assert rates.loc[0.15].tolist() == [0, 0, 0, 1]
    assert rates.loc[5].tolist() == [1, 1, 1, 0]
    assert (frame.dual <= frame.stable).all()
    assert (frame.local == (frame.local_errors == 0)).all()


@pytest.mark.parametrize("model", ["bisection", "multisection", "censored", "general"])
def test_exact_columns_agree_with_brute_force_on_the_graph_of_the_seed(model):
    shape = {"n": 8, **MODELS[model], **({} if model == "censored" else {"b": 0.8})}
    checks = ["dual", "sdp", "exhaustive", "optimum"]
    rows = sweep(model, a=[1.5, 3.5], trials=5, checks=checks, effort="branch", **shape).rows
    for row in rows:
        drawn = sbmcert.sample(model, a=row["a"], seed=row["seed"], **shape)
        matrix = drawn.graph.to_scipy().toarray()
        values = scores(matrix, model=model, sizes=list(drawn.partition.sizes))
        top = max(values.values())
        errors = [
            misclassified(
                Partition(drawn.graph, np.int32([-1 if x == "outlier" else x for x in labels])),
                drawn.partition,
            )
            for labels, value in values.items()
            if value == top
        ]
        assert row["edges"] == drawn.graph.m
        assert row["exhaustive"] == (errors == [0])
        assert row["proved"]
        assert row["errors"] in errors
        assert row["dual"] <= row["sdp"] <= row["exhaustive"]
    assert {row["exhaustive"] for row in rows} == {0, 1}


def test_errors_are_counted_under_the_best_matching_of_clusters():
    graph = sbmcert.sample(n=8, a=1, b=1).graph
    planted = Partition(graph, np.int32([0, 0, 0, 1, 1, 1, -1, -1]))
    assert misclassified(Partition(graph, np.int32([1, 1, 0, 0, 0, 2, 1, -1])), planted) == 3
    assert misclassified(Partition(graph, np.int32([-1, -1, -1, 0, 0, 0, 1, 1])), planted) == 5


def test_infeasible_checks_are_left_blank():
    (row,) = sweep(n=1002, a=9, b=1, trials=1, checks=["sdp", "exhaustive", "dual"]).rows
    assert (row["sdp"], row["exhaustive"], row["dual"]) == (None, None, 1)


def test_the_penalty_follows_its_rule():
    def penalty(rule):
        options = {"n": 500, "a": 9, "b": 1, "trials": 1, "checks": "witness"}
        return sweep("penalized", penalty=rule, **options).rows[0]["penalty"]

    q = math.log(500) / 500
    p = 9 * q
    exact = math.log((1 - q) / (1 - p)) / math.log(p * (1 - q) / (q * (1 - p)))
    assert penalty("likelihood") == pytest.approx(exact)
    assert penalty("theorem") == pytest.approx((p - q) / math.log(9))
    assert penalty("degrees") == pytest.approx((p + q) / 2, rel=0.05)
    assert penalty(0.02) == 0.02


def test_the_command_writes_a_table_that_pandas_opens(tmp_path, capsys):
    path = tmp_path / "t.csv"
    grid = "--n 100,200 --a 4:8:3 --b 1 --rho 0.5 0.3,0.7 --trials 2 --threads 2"
    assert main(["sweep", *grid.split(), "-o", str(path)]) == 0
    frame = pd.read_csv(path)
    assert frame.groupby(["n", "a", "rho"]).size().tolist() == [2] * 12
    assert set(frame.a) == {4, 6, 8}
    assert frame.seed.nunique() == 24
    assert frame.dual.dtype == frame.seed.dtype == np.int64
    assert sbmcert.read_sweep(path).rows[5]["seed"] == frame.seed[5]
    shown = capsys.readouterr()
    assert "24/24 trials" in shown.err
    assert "left" in shown.err
    assert len(shown.out.splitlines()) == 13


def test_a_file_cut_at_any_byte_resumes_to_the_same_table(tmp_path):
    path = tmp_path / "t.csv"
    sweep(output=path, **SMALL)
    whole = path.read_bytes()
    header = whole.index(b"\n")
    for length in [0, 9, header, header + 1, *range(header + 2, len(whole), 211), len(whole) - 1]:
        path.write_bytes(whole[:length])
        sweep(output=path, **SMALL)
        assert path.read_bytes() == whole


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("how", "status"), [("SIGKILL", -9), ("SIGINT", 130), ("SIGTERM", 143)])
def test_a_killed_sweep_leaves_no_workers_and_resumes(tmp_path, undisturbed, how, status):
    path = tmp_path / "t.csv"
    command = [sys.executable, "-m", "sbmcert", *LONG_COMMAND.split(), path]
    with subprocess.Popen(
        [*command, "--no-progress"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: line_count(path) > 5)
        workers = psutil.Process(process.pid).children()
        # Terminals and batch systems signal the workers too.
        (os.kill if how == "SIGKILL" else os.killpg)(process.pid, getattr(signal, how))
        report, complaints = process.communicate()
    assert process.returncode == status
    assert how == "SIGKILL" or (b"trials" in report and len(complaints.splitlines()) == 1)
    assert list(tmp_path.iterdir()) == [path]
    assert 5 < line_count(path) < 301
    sweep(output=path, **LONG)
    assert path.read_bytes() == undisturbed

    def alive(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert workers
    wait_until(lambda: not any(map(alive, workers)))


def test_dask_gives_the_same_file_though_a_worker_is_killed(tmp_path, undisturbed):
    from distributed import LocalCluster

    path = tmp_path / "t.csv"
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            local_directory=tmp_path,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            **loopback,
        ) as cluster,
        ThreadPoolExecutor() as background,
    ):
        running = background.submit(sweep, output=path, scheduler=cluster.scheduler_address, **LONG)
        wait_until(lambda: line_count(path) > 5 or running.done())
        psutil.Process(cluster.workers[0].pid).kill()
        assert line_count(path) < 301
        running.result()
    assert path.read_bytes() == undisturbed


def test_a_table_of_format_1_opens_and_resumes(tmp_path):
    """The stored file was cut off in the middle of a row. It must never be regenerated."""
    path = shutil.copy(Path(__file__).with_name("sweep_format_1.csv"), tmp_path)
    stored = sbmcert.read_sweep(path).rows
    assert len(stored) == 5
    rows = sweep(output=path, n=100, signal=[0.5, 2], b=1, rho=0.3, trials=4, seed=7).rows
    assert [(row["point"], row["trial"]) for row in rows] == [divmod(k, 4) for k in range(8)]
    assert all(row in rows for row in stored)
    for row in stored:
        drawn = sbmcert.sample(n=100, a=row["a"], b=1, rho=0.3, seed=row["seed"])
        assert drawn.graph.m == row["edges"]


def test_more_trials_extend_a_table_and_fewer_lose_nothing(tmp_path):
    path = tmp_path / "t.csv"
    sweep(output=path, **SMALL | {"trials": 2})
    assert sweep(output=path, **SMALL).rows == sweep(**SMALL | {"threads": 1}).rows
    assert len(sweep(output=path, **SMALL | {"trials": 1}).rows) == 10


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"a": [4, 9]}, {"a": 4}, {"checks": "dual"}, {"model": "penalized"}]
)
def test_a_file_from_another_experiment_is_refused_untouched(tmp_path, change):
    path = tmp_path / "t.csv"
    sweep(output=path, **SMALL)
    path.write_bytes(before := path.read_bytes()[:-7])
    with pytest.raises(sbmcert.InputError, match="different experiment"):
        sweep(output=path, **SMALL | change)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "0 1\n1 2\n", "not the table of a sweep"),
        (lambda text: "notes", "not the table of a sweep"),
        (lambda text: text.replace("\n1,", "\n2,"), "needs a newer sbmcert"),
        (lambda text: text.replace(",bisection,100", ",bisection,many"), "line 2"),
        (lambda text: text.replace(",bisection,", ","), "line 2"),
        (lambda text: text.replace("point,trial", "trial,point"), "columns"),
    ],
)
def test_other_files_are_refused_untouched(tmp_path, damage, message):
    path = tmp_path / "t.csv"
    sweep(output=path, **SMALL)
    path.write_text(before := damage(path.read_text()))
    with pytest.raises(sbmcert.InputError, match=message):
        sweep(output=path, **SMALL)
    assert path.read_text() == before


def excel(text, delimiter=","):
    """A byte-order mark, CRLF, none at the end, whole numbers bare and long ones rounded."""
    text = re.sub(r"\b\d{12,}\b", lambda seed: f"{int(seed[0]):.5E}", text).replace(".0,", ",")
    if delimiter == ";":
        text = re.sub(r"(?<=;)(\d+)\.([\dE+]+);", r"\1,\2;", text.replace(",", ";"))
    return "\ufeff" + "\r\n".join(text.splitlines())


def through_pandas(text, **options):
    frame = pd.read_csv(io.StringIO(text)).astype({"edges": float})
    return pd.concat([frame, frame[1:3]]).to_csv(**options)


@pytest.mark.parametrize(
    "save",
    [
        excel,
        partial(excel, delimiter=";"),
        through_pandas,
        partial(through_pandas, index=False),
        partial(through_pandas, quoting=csv.QUOTE_ALL, na_rep="NA"),
        lambda text: through_pandas(through_pandas(text)),
        lambda text: text + "\n" + text,
    ],
)
def test_a_table_saved_again_is_read_and_resumed_with_each_trial_once(tmp_path, save):
    sweep(output=(whole := tmp_path / "whole.csv"), **SMALL)
    rows = sweep(output=(path := tmp_path / "t.csv"), **SMALL | {"trials": 2}).rows
    path.write_bytes((text := save(path.read_text())).encode())
    for read, row in zip(sbmcert.read_sweep(path).rows, rows, strict=True):
        assert read == row | {"seed": None if "E+" in text else row["seed"]}
    sweep(output=path, **SMALL)
    assert path.read_bytes() == whole.read_bytes()


def test_a_column_of_the_users_is_read_past_and_never_lost(tmp_path):
    rows = sweep(output=(path := tmp_path / "t.csv"), **SMALL).rows
    pd.read_csv(path).assign(note="mine, all mine").to_csv(path)
    assert sbmcert.read_sweep(path).rows == rows
    with pytest.raises(sbmcert.InputError, match="would lose its column 'note'"):
        sweep(output=path, **SMALL)
    assert "mine" in path.read_text()


def test_a_table_goes_to_standard_output_and_survives_a_failed_write(tmp_path, capfd):
    table = sweep(output=(path := tmp_path / "t.csv"), **SMALL)
    sweep(output="-", **SMALL)
    assert capfd.readouterr().out == path.read_text()
    if sys.platform == "linux":
        with pytest.raises(sbmcert.OutputError, match="/dev/full") as caught:
            sweep(output="/dev/full", **SMALL)
        assert pickle.loads(pickle.dumps(caught.value.result)) == copy.deepcopy(table)


def test_a_sweep_leaves_joblib_and_the_warnings_filters_as_they_were():
    def joblib_workers():
        return set(Parallel(2)(delayed(os.getpid)() for _ in range(2)))

    sweep(**SMALL)
    first, filters = joblib_workers(), list(warnings.filters)
    sweep(**SMALL)
    assert warnings.filters == filters
    assert all(map(psutil.pid_exists, first | joblib_workers()))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_interrupt_holds_the_finished_trials_though_many_wait(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sbmcert.experiments.sweeping._Progress.advance", interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        sweep(**LONG)
    assert 0 < len(caught.value.result.rows) < 300


def test_two_sweeps_cannot_share_a_file(tmp_path):
    path = tmp_path / "t.csv"
    protocol = Protocol(("dual",), "likelihood", None, "cuts", 60.0)
    other = design("bisection", {"n": 10, "a": 2, "b": 1}, protocol, 0)
    with open_ledger(path, other), pytest.raises(sbmcert.InputError, match="another sweep"):
        sweep(output=path, **SMALL)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"signal": 1}, "either --a or --signal"),
        ({"a": []}, "a grid needs"),
        ({"a": [4, 50]}, "at most n/log n"),
        ({"checks": ["duel"]}, "--checks"),
        ({"trials": 0}, "--trials"),
        ({"penalty": 0.1}, "no meaning"),
        ({"effort": "more"}, "--effort"),
        ({"model": "censored", "a": None, "b": None, "signal": 1, "epsilon": 0.5}, "no a gives"),
    ],
)
def test_bad_options_are_refused_before_any_file_is_made(tmp_path, change, message):
    with pytest.raises(sbmcert.InputError, match=message):
        sweep(output=tmp_path / "t.csv", **SMALL | change)
    assert not any(tmp_path.iterdir())


def test_a_malformed_scheduler_address_is_refused():
    with pytest.raises(sbmcert.InputError, match="cannot use the scheduler"):
        sweep(scheduler="nonsense://", **SMALL)
