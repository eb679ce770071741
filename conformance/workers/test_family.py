"""Workers that start together share their tables, and still live and die one by one."""

import os
import re
import signal
from pathlib import Path

import pytest
from support import is_running, linux_only, processes_only, python, wait_until

import fast
from fast.engine.state import Engine
from fast.workers import process
from fast.workers.pool import pool_of

pytestmark = [linux_only, processes_only]

ROWS = ["Héllo, 世界!" + " hé" * (n % 500) for n in range(30_000)]


@pytest.fixture(scope="module")
def right(gemma3):
    return gemma3.counts(ROWS[:500]) * 60


@pytest.fixture
def family():
    """A tokenizer with a pool of its own, and that pool's three workers."""
    tokenizer = fast.Tokenizer()
    tokenizer._engine = Engine(tokenizer._engine.origin)
    pool = pool_of(tokenizer._engine)
    tokenizer.count(ROWS, workers=4)
    wait_until(lambda: all(worker.is_ready() for worker in pool.workers))
    yield tokenizer, list(pool.workers)
    pool._drop(list(pool.workers))


def test_each_does_its_share(family, right):
    tokenizer, workers = family
    assert tokenizer.count(ROWS, workers=4) == right
    assert tokenizer.encode(ROWS, workers=4) == tokenizer.encode(ROWS, workers=1)
    assert len({worker.process.pid for worker in workers if worker.answered}) == 3


def test_the_tables_are_shared(family):
    tokenizer, workers = family
    tokenizer.count(ROWS, workers=4)
    shared = 0  # of the memory that a lone worker would have to itself
    for area in re.split(
        r"\n(?=[0-9a-f]+-)", Path(f"/proc/{workers[0].process.pid}/smaps").read_text()
    ):
        if " rw-p " in area:
            shared += 1024 * int(re.search(r"Shared_Dirty: +(\d+)", area)[1])
    assert shared > sum(array.nbytes for array in tokenizer._engine.arrays.values()) / 2


@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP"])
def test_one_is_lost_and_the_others_stay(name, family, right, monkeypatch):
    tokenizer, (lost, *others) = family
    monkeypatch.setattr(process, "STALL_SECONDS", 1.0)
    pid = lost.process.pid
    os.kill(pid, getattr(signal, name))
    assert tokenizer.count(ROWS, workers=4) == right
    wait_until(lambda: not Path(f"/proc/{pid}").exists())  # not even as a zombie
    workers = pool_of(tokenizer._engine).workers
    assert lost not in workers and all(worker in workers for worker in others)


@pytest.mark.parametrize("name", [None, "SIGKILL", "SIGSTOP"])
def test_the_head_ends_with_the_last_worker_whatever_befalls_it(name, family, right):
    tokenizer, workers = family
    head, pids = workers[0].process.family.head, [worker.process.pid for worker in workers]
    if name:
        head.send_signal(getattr(signal, name))
    assert tokenizer.count(ROWS, workers=4) == tokenizer.count(ROWS, workers=4) == right
    assert Path(f"/proc/{head.pid}").exists() == (name != "SIGKILL")  # no zombie
    pool_of(tokenizer._engine)._drop(workers)
    assert head.returncode == (-signal.SIGKILL if name else 0)
    wait_until(lambda: not any(map(is_running, pids)))


START = """
import os, signal, sys, time, fast
from fast.workers.pool import pool_of
rows = ["Hello, world!" + " hi" * 300] * 9000
workers = pool_of(fast.Tokenizer()._engine).workers
"""


@pytest.mark.parametrize("ending", ["sys.exit()", "os._exit(0)"])
@pytest.mark.parametrize("wait", ["pass", "while not workers[-1].is_ready(): time.sleep(0.01)"])
def test_none_outlives_the_caller(wait, ending):
    script = f"""{START}
fast.count(rows[:900], workers=4)
{wait}
print(workers[0].process.family.head.pid, flush=True)
{ending}
"""
    session = int(python(script, PYTHONWARNINGS="error"))

    def is_in_session(pid):
        try:
            return os.getsid(pid) == session and is_running(pid)
        except ProcessLookupError:
            return False

    wait_until(lambda: not any(is_in_session(int(p)) for p in os.listdir("/proc") if p.isdigit()))


@pytest.mark.parametrize("count", [2, 4])
def test_a_fork_of_the_caller_ends_without_a_warning(count):
    script = f"""{START}
os.dup2(1, 2)
fast.count(rows, workers={count})
if not os.fork():
    sys.exit()
print(os.wait()[1])
"""
    assert python(script, PYTHONWARNINGS="always") == "0"


def test_too_few_descriptors_for_all():
    script = f"""{START}
import resource
fast.count("loaded")
resource.setrlimit(resource.RLIMIT_NOFILE, (150, 150))
assert fast.total(rows, workers=60) == 304 * 9000
print(len(workers), len(os.listdir("/proc/self/fd")) < 4 * len(workers) + 10)
"""
    assert python(script) == "16 True"


def test_files_are_counted_even_if_many_workers_never_start(tmp_path):
    for number in range(12):
        (tmp_path / f"{number}.jsonl").write_text('{"text": "Hello, world!"}\n' * 20_000)
    script = f"""
import fast.workers.process
from fast.cli.main import main
fast.workers.process.STAMP = "before an upgrade"
main(["count", "--field=text", "--workers=10", {str(tmp_path)!r}])
"""
    assert python(script).split()[-2:] == [str(12 * 4 * 20_000), "total"]
