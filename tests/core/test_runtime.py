import json
import math
import os
import subprocess
import sys
import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from sbmcert import _core
from sbmcert.core import cgroups
from sbmcert.core.runtime import ThreadLimit

GIB = 2**30
MACHINES = {
    "no cgroups": (None, {}, math.inf, math.inf),
    "no limits": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, math.inf, math.inf),
    "container, v2": ("0::/", {"cpu.max": "150000 100000", "memory.max": GIB}, 1.5, GIB),
    "container, v1": (
        "4:memory:/docker/1f\n3:cpuset:/docker/1f\n2:cpu,cpuacct:/docker/1f",
        {
            "cpu/cpu.cfs_quota_us": 50000,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": GIB,
        },
        0.5,
        GIB,
    ),
    "batch job, v1": (
        "4:memory:/slurm/job/step\n2:cpu,cpuacct:/\n0::/",
        {
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/slurm/job/memory.limit_in_bytes": 2 * GIB,
            "memory/slurm/job/step/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/other/memory.limit_in_bytes": GIB,
        },
        math.inf,
        2 * GIB,
    ),
    "batch job, v2": (
        "0::/job/step",
        {"job/cpu.max": "300000 100000", "job/memory.max": GIB, "job/step/memory.max": "max"},
        3,
        GIB,
    ),
}


@pytest.mark.parametrize("machine", MACHINES)
def test_the_limits_of_containers_and_batch_jobs_are_found(tmp_path, machine):
    membership, limits, cores, memory = MACHINES[machine]
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": membership} if membership else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert (cgroups.cpu_quota(tmp_path), cgroups.memory_limit(tmp_path)) == (cores, memory)


def in_new_process(program):
    environment = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    return json.loads(subprocess.check_output([sys.executable, "-c", program], env=environment))


def test_those_limits_set_the_defaults():
    program = """
from sbmcert import _core
from sbmcert.core import cgroups
cgroups.cpu_quota, cgroups.memory_limit = lambda: 0.5, lambda: 2**28
from sbmcert.core import runtime
print([_core.thread_count(), runtime.memory_budget()])
"""
    assert in_new_process(program) == [1, 2**27]


def test_the_limit_holds_a_blas_that_loads_late_and_then_lets_it_go():
    program = """
import json, subprocess, sys, numpy
from threadpoolctl import threadpool_info
from sbmcert.core.runtime import ThreadLimit
def counts():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]
before = counts()
with ThreadLimit(1):
    import scipy.linalg
    within = counts()
child = [sys.executable, "-c", "import os; exit('OPENBLAS_NUM_THREADS' in os.environ)"]
print(json.dumps([before, within, counts(), subprocess.call(child) == 0]))
"""
    before, within, after, same_environment = in_new_process(program)
    if max(before, default=1) == 1:
        pytest.skip("BLAS has one thread anyway")
    assert (set(within), set(after), same_environment) == ({1}, set(before), True)


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.skipif(sys.platform == "darwin", reason="Accelerate has no such setting")
def test_a_limit_never_raises_the_callers_own_and_overlapping_ones_leave_no_trace():
    import numpy  # noqa: F401

    with threadpool_limits(1), ThreadLimit(2):
        assert (blas_threads(), _core.thread_count()) == ({1}, 2)

    entered, leave = threading.Event(), threading.Event()

    def outlast():
        with ThreadLimit(1):
            entered.set()
            leave.wait()

    before, other = blas_threads(), threading.Thread(target=outlast)
    with ThreadLimit(1):
        other.start()
        entered.wait()
    leave.set()
    other.join()
    assert blas_threads() == before
