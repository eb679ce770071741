"""Results come in order, once each, whichever process makes them."""

import os
import signal
import time

import pytest
from support import engine_of, posix_only, processes_only, python, start_worker

import fast
from fast.workers import pool, process, tasks
from fast.workers.schedule import run
from fast.workers.tasks import Task, Workers

pytestmark = processes_only

JOBS = """
import os, time
def stream(engine, name, size, fatal_in=0):
    for number in range(20):
        if number == 10 and fatal_in == os.getpid():
            os._exit(1)
        time.sleep(0.001)
        yield name, number, bytes(size), os.getpid()
def single(engine, size):
    return bytes(size), os.getpid()
def failing(engine, name):
    yield name
    raise ValueError(name)
"""


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    """A module of tasks, and a new pool whose workers can import it."""
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(pool._pools, engine_of(), pool.Pool())
    return __import__("jobs")


def results(some, workers=2):
    return list(run(engine_of(), some, 100, Workers(workers)))


@pytest.mark.parametrize("size", [0, 200_000])
@pytest.mark.parametrize("workers", [2, 10])
def test_streams(size, workers, jobs, monkeypatch):
    monkeypatch.setattr(tasks, "_MAX_HELD_BYTES", 500_000)
    worker = start_worker()
    got = results([Task(jobs.stream, (n, size), -n, streams=True) for n in range(12)], workers)
    expected = [(-n, n, number, bytes(size)) for n in range(12) for number in range(20)]
    assert [(tag, *result[:3]) for tag, result in got] == expected
    assert worker.process.pid in {result[3] for _, result in got}


def test_a_stream_that_runs_ahead_pauses(jobs, monkeypatch):
    monkeypatch.setattr(tasks, "_MAX_HELD_BYTES", 500_000)
    held = []

    def add(self, result, size, original=tasks.Assignment.add):
        original(self, result, size)
        held.append(len(self.results))

    monkeypatch.setattr(tasks.Assignment, "add", add)
    start_worker()
    results([Task(jobs.stream, (n, 200_000), streams=True) for n in range(6)])
    assert 1 < max(held) <= 3


def test_a_stream_whose_worker_dies_repeats_no_result(jobs):
    pid = start_worker().process.pid
    got = results([Task(jobs.stream, (n, 0, pid), streams=True) for n in range(3)])
    assert [result[:2] for _, result in got] == [(n, at) for n in range(3) for at in range(20)]
    assert [result[3] for _, result in got[:20]] == [pid] * 10 + [os.getpid()] * 10


def test_a_result_too_large_for_a_slot(jobs):
    pid = start_worker().process.pid
    got = [result for _, result in results([Task(jobs.single, (3 << 20,))] * 8)]
    assert [len(data) for data, _ in got] == [3 << 20] * 8
    assert pid in {maker for _, maker in got}


def test_the_first_failure_is_raised_after_the_results_before_it(jobs):
    start_worker()
    some = [Task(jobs.failing, (name,), streams=True) for name in ("first", "second")]
    stream = run(engine_of(), some, 100, Workers(2))
    assert next(stream) == (None, "first")
    with pytest.raises(ValueError, match="first"):
        next(stream)


@posix_only
def test_a_stopped_worker_is_given_up(monkeypatch):
    monkeypatch.setattr(process, "STALL_SECONDS", 0.3)
    worker = start_worker()
    worker.process.send_signal(signal.SIGSTOP)
    assert fast.total([" hi" * 1000] * 2000, workers=2) == 2_000_000
    assert worker.process.returncode == -signal.SIGKILL


def test_a_slow_worker_is_not(jobs, monkeypatch):
    monkeypatch.setattr(process, "STALL_SECONDS", 0.6)
    worker = start_worker()
    began = time.monotonic()
    while time.monotonic() < began + 1:
        assert not worker.has_stalled()
        time.sleep(0.05)


def test_an_idle_worker_leaves():
    script = """
import mmap, sys, fast, fast.workers.process as process
from fast.workers.pool import pool_of
process._PROGRAM = process._PROGRAM.replace(
    "from fast", "import fast.workers.serve as s; s.IDLE_SECONDS = 0.3; from fast"
)
workers = pool_of(fast.Tokenizer()._engine).workers
while not (workers and workers[0].answered):
    fast.count([" hi" * 1000] * 2000, workers=2)
status = workers[0].process.wait(30)
print(status, sys.platform == "linux" and any(workers[0].memory[mmap.PAGESIZE :]))
"""
    assert python(script) == "0 False"  # and it has given back the memory of its slots


def test_an_idle_worker_keeps_a_result_that_the_caller_has_not_taken():
    script = """
import fast, fast.workers.process as process
from fast.workers.pool import pool_of
process._PROGRAM = process._PROGRAM.replace(
    "from fast", "import fast.workers.serve as s; s.IDLE_SECONDS = 0.5; from fast"
)
workers = pool_of(fast.Tokenizer()._engine).workers
def rows():
    while not (workers and workers[0].assignments):
        yield ""
        yield " hi" * 1000
    workers[0].process.wait(30)
print(fast.encode(rows(), workers=2)[-1] == fast.encode(" hi" * 1000))
"""
    assert python(script) == "True"


ROWS = "rows = [' hi' * 1000] * 3000\n"


@posix_only
def test_a_signal_handler_may_count_at_any_moment():
    script = f"""
import faulthandler, signal, fast, fast.workers.memory as memory
faulthandler.dump_traceback_later(30, exit=True)
{ROWS}
counted = []
signal.signal(signal.SIGALRM, lambda *_: counted.append(fast.count("Hello, world!")))
def interrupted(original=memory._anonymous_file):  # as the tables are copied for a worker
    signal.raise_signal(signal.SIGALRM)
    return original()
memory._anonymous_file = interrupted
fast.count("a")
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
total = fast.total(rows, workers=2)
signal.setitimer(signal.ITIMER_REAL, 0)
print(total, set(counted))
"""
    assert python(script) == "3000000 {4}"


def test_a_count_never_waits_for_a_lane_in_use():
    lane = engine_of().counter.lanes[0]
    with lane.in_use:
        assert fast.count("Hello, world!") == 4


@pytest.mark.parametrize("entry", ["None", "b'/bytes'", "__import__('pathlib').Path('/a')"])
def test_odd_entries_in_the_import_path(entry):
    script = f"import sys, fast\nsys.path.append({entry})\n{ROWS}print(fast.total(rows, workers=2))"
    assert python(script) == "3000000"


@pytest.mark.integration
@pytest.mark.parametrize("before", ["", "fast.total(rows, workers=2)"], ids=["cold", "warm"])
def test_gevents_thread_pool(before):
    script = f"""
import gevent.monkey; gevent.monkey.patch_all()
import fast
{ROWS}{before}
def work():
    try:
        fast.total([*rows, 5], workers=2)  # an error, which stops any busy worker
    except TypeError as error:
        assert "row 3000" in str(error), error
    return fast.total(rows, workers=2)
print(gevent.get_hub().threadpool.apply(work), work())
"""
    assert python(script) == "3000000 3000000"
