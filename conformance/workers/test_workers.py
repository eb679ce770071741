"""Workers change the speed and nothing else, whatever happens to them."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from support import (
    engine_of,
    is_running,
    linux_only,
    posix_only,
    processes_only,
    python,
    start_worker,
    wait_until,
)

import fast
from fast.workers import cores

pytestmark = processes_only

# A script's start: many rows, and the count of each.
ROWS = """
import os, sys, time, fast
from fast.workers.pool import pool_of
rows = ["Hello, world!" + " hi" * (n % 500) for n in range(20_000)]
right = [4 + n % 500 for n in range(20_000)]
def workers():
    return pool_of(fast.Tokenizer()._engine).workers
def warm():
    while not (workers() and workers()[0].answered):
        assert fast.count(rows, workers=2) == right
"""


@pytest.fixture(scope="module")
def many(texts, gemma3):
    rows = [*texts, None, "".join(texts)] * 3
    return rows, gemma3.counts(rows[: len(rows) // 3]) * 3


@pytest.mark.parametrize("call", ["list", "iterator", "text", "column", "encode", "cache"])
def test_shared_work_gives_the_same_answers(call, many):
    rows, right = many
    worker = start_worker()
    before = worker.answered
    if call == "list":
        assert fast.count(rows, workers=2) == right
    elif call == "iterator":
        assert fast.total(iter(rows), workers=2) == sum(filter(None, right))
    elif call == "text":
        assert fast.count(rows[-1], workers=2) == right[-1]
    elif call == "column":
        assert fast.count(pa.array(rows), workers=2).to_pylist() == right
    elif call == "encode":
        assert fast.encode(rows, workers=2) == fast.encode(rows, workers=1)
    else:
        assert fast.count(rows, workers=2, cache=1000) == right
    assert worker.answered > before


def test_the_first_bad_row_is_the_one_named(many):
    rows, right = many
    for at in range(0, 20_000, 4000):
        start_worker()
        with pytest.raises(ValueError, match=f"row {at} is not UTF-8"):
            fast.count([*rows[:at], b"\xff", *rows[:5000], b"\xfe", 5], workers=2)
    assert fast.count(rows, workers=2) == right


def test_a_worker_killed_in_mid_batch(many):
    rows, right = many
    worker = start_worker()

    def feed():
        for row in rows:
            if worker.assignments and worker.process.poll() is None:
                worker.process.kill()
                worker.process.wait()
            yield row

    if os.name == "posix":
        worker.process.send_signal(signal.SIGSTOP)  # so that it surely dies with work unanswered
    assert fast.count(feed(), workers=2) == right
    assert worker.process.returncode is not None
    assert start_worker() is not worker


def test_an_interrupt_stops_busy_workers(many):
    rows, right = many
    worker = start_worker()

    def feed():
        for row in rows:
            if worker.assignments:
                raise KeyboardInterrupt
            yield row

    with pytest.raises(KeyboardInterrupt):
        fast.count(feed(), workers=2)
    assert worker.process.returncode is not None
    assert fast.count(rows, workers=2) == right


@linux_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_orphan_or_shared_memory_outlives_the_parent(name):
    before = set(os.listdir("/dev/shm"))
    script = ROWS + "warm()\nprint(workers()[0].process.pid, flush=True)\n"
    script += "for _ in range(2000): fast.count(rows, workers=2)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", script],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as parent:
        pid = int(parent.stdout.readline())
        assert is_running(pid)
        parent.send_signal(getattr(signal, name))
        errors = parent.communicate(timeout=30)[1]
    assert errors.count(b"Traceback") == (name == "SIGINT")
    wait_until(lambda: not is_running(pid))
    assert set(os.listdir("/dev/shm")) <= before


def test_defaults_in_a_script_with_no_guard_and_no_fork():
    script = (
        ROWS
        + """
print("ran")
vars(os).pop("fork", None)
import fast.workers.cores
fast.workers.cores.usable_cores = lambda: 2
assert fast.count(rows[:2000]) == right[:2000] and not workers()
while not (workers() and workers()[0].answered):
    assert fast.count(rows) == right
"""
    )
    assert python(script, PYTHONWARNINGS="error") == "ran"


def test_someone_elses_worker_stays_serial():
    script = """
import multiprocessing, fast.workers.cores as cores
if __name__ == "__main__":
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply(cores.usable_cores))
"""
    assert set(python(script).split()) == {"1"}


@pytest.mark.parametrize(
    ("groups", "files", "usable"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/docker/unseen", {"cpu.max": "100000 100000"}, 1),
        ("0::/system.slice/a.service", {"system.slice/a.service/cpu.max": "300000 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000"}, 2),
        ("0::/a", {"b/cpu.max": "100000 100000"}, None),
        ("3:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "5", "cpu/a/cpu.cfs_period_us": "2"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "2"}, None),
    ],
)
def test_a_cpu_quota(groups, files, usable, tmp_path):
    for name, content in (files | {"groups": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert cores._cpu_quota(str(tmp_path), str(tmp_path / "groups")) == usable


@posix_only
def test_a_fork_after_use():
    script = (
        ROWS
        + """
warm()
parents = workers()[0]
if not (child := os.fork()):
    assert not workers()
    assert fast.count(rows) == right and not workers()
    warm()
    sys.exit()
for _ in range(5):
    assert fast.count(rows, workers=2) == right
print(os.waitpid(child, 0)[1], workers()[0] is parents, parents.has_ended())
"""
    )
    assert python(script) == "0 True False"


@posix_only
def test_a_fork_while_another_thread_loads():
    script = """
import os, signal, threading, fast, fast.engine.state as engine
load, loading, forked = engine.load_tables, threading.Event(), threading.Event()
engine.load_tables = lambda origin: (loading.set(), forked.wait(), load(origin))[2]
threading.Thread(target=fast.count, args=["a"]).start()
loading.wait()
child = os.fork()
forked.set()
if not child:
    signal.alarm(20)
    os._exit(fast.count("Hello, world!"))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert python(script) == "4"


@posix_only
def test_a_fork_while_another_thread_counts():
    script = """
import os, signal, fast
fast.count("a")
fast.Tokenizer()._engine.counter.lanes[0].in_use.acquire()  # as a thread in mid-count holds it
if not (child := os.fork()):
    signal.alarm(20)
    os._exit(fast.count("Hello, world!"))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert python(script) == "4"


def test_a_worker_of_another_version_takes_no_task():
    script = (
        ROWS
        + """
import fast.workers.process
fast.workers.process.STAMP = "before an upgrade"
assert fast.count(rows, workers=2) == right
print(workers()[0].process.wait(20), workers()[0].answered)
"""
    )
    assert python(script) == "1 0"


def test_counting_never_changes_the_tables():
    """So a worker's copy of them needs no lock, and threads can share them."""
    arrays = engine_of().arrays
    before = {name: bytes(array) for name, array in arrays.items()}
    fast.count(" zqxj wvkq" * 3), fast.encode(" qzjx vwqk" * 3)
    assert before == {name: bytes(array) for name, array in arrays.items()}


def test_many_threads_on_one_tokenizer(many, texts):
    rows, right = many
    tokenizer = fast.Tokenizer()

    def work(number):
        part = slice(number * 300, number * 300 + 300)
        assert [tokenizer.count(text) for text in texts[part]] == right[part]
        assert [len(tokenizer.encode(text)) for text in texts[part]] == right[part]
        return tokenizer.count(rows, workers=2, cache=100 * (number % 3))

    start_worker()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(12) as threads:
            assert all(counts == right for counts in threads.map(work, range(24)))
    finally:
        sys.setswitchinterval(interval)


@linux_only
def test_too_little_shared_memory():
    script = (
        ROWS
        + """
import resource
fast.count("loaded")
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
print(fast.count(rows, workers=2) == right, workers())
"""
    )
    assert python(script) == "True []"


@linux_only
def test_workers_use_nothing_in_dev_shm():
    maps = Path(f"/proc/{start_worker().process.pid}/maps").read_text()
    shared = [line for line in maps.splitlines() if " rw-s " in line]
    assert shared and all("(deleted)" in line and "/dev/shm" not in line for line in shared)


@pytest.mark.parametrize("change", ["sys.executable = '/missing/python'", "sys.frozen = True"])
def test_where_no_worker_can_start(change):
    script = ROWS + change + "\nprint(fast.count(rows, workers=2) == right, workers())"
    assert python(script) == "True []"


@posix_only
def test_a_dead_worker_raises_no_sigpipe():
    script = (
        ROWS
        + """
import signal
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
warm()
def feed(process=workers()[0].process):
    yield from rows[:10_000]
    time.sleep(0.2)
    process.kill()
    process.wait()
    yield from rows[10_000:]
print(fast.count(feed(), workers=2) == right)
"""
    )
    assert python(script) == "True"
