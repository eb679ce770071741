"""The caller's side of `protocol.py`: worker processes.

A worker is a fresh interpreter that imports only gemcount. Unlike `multiprocessing`, this never
forks a threaded caller and never imports the user's script, which so needs no `__main__` guard.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fast.engine import image
from fast.engine.compiled import STAMP
from fast.engine.stamp import ROOT
from fast.workers import protocol
from fast.workers.memory import Shared, attach
from fast.workers.protocol import ANSWERED, FAILED, HEADER_BYTES, IN_PIPE, IN_SLOT, PULSE
from fast.workers.tasks import Assignment
from reference.models.origin import Origin

if TYPE_CHECKING:
    from fast.workers.family import Member

STALL_SECONDS = 2.0  # without a pulse; giving up on a worker too soon costs only time
_LARGEST_FAMILY = 16 if sys.platform == "linux" else 1

_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[5:]; "
    "from fast.workers.serve import main; main(*sys.argv[1:5])"
)
# Ctrl-C is the caller's to handle, so a worker is kept out of the terminal's group of processes.
if sys.platform == "win32":
    _APART = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _APART = 0  # start_new_session does it


def share(origin: Origin, arrays: image.Arrays) -> Shared:
    """What every worker for one vocabulary starts from."""
    parts = image.pack(arrays | {"origin": memoryview(pickle.dumps(origin))})
    return Shared(sum(map(len, parts)), parts)


def start(tables: Shared, count: int) -> Iterator[ProcessWorker]:
    """That many workers, in as few families as may be."""
    while count:
        size = min(count, _LARGEST_FAMILY)
        workers: list[ProcessWorker] = []
        try:
            for _ in range(size):
                workers.append(ProcessWorker())
            if size == 1:
                workers[0].start_alone(tables)
            else:
                _start_family(tables, workers)
        except BaseException:
            for worker in workers:
                worker.close()
            raise
        for worker in workers:
            worker.hand_over()
        yield from workers
        count -= size


def _start_family(tables: Shared, workers: list[ProcessWorker]) -> None:
    from fast.workers.family import Family, Member

    channels = [[*worker.their_pipes, *worker.shared.descriptors] for worker in workers]
    names = " ".join(",".join(map(str, channel)) for channel in channels)
    descriptors = [descriptor for channel in channels for descriptor in channel]
    head = _launch(tables, names, descriptors, subprocess.DEVNULL, subprocess.DEVNULL)
    family = Family(head, len(workers))
    for worker in workers:
        worker.process = Member(family, worker.memory, worker.replies)


def _launch(
    tables: Shared, memory_name: str, descriptors: list[int], tasks: int, replies: int
) -> subprocess.Popen[bytes]:
    path = [entry for entry in sys.path if isinstance(entry, str) and os.path.isabs(entry)]
    if ROOT not in path:
        path.insert(0, ROOT)
    arguments = [STAMP, tables.name, str(tables.size), memory_name]
    return subprocess.Popen(
        [sys.executable, "-S", "-c", _PROGRAM, *arguments, *path],
        stdin=tasks,
        stdout=replies,
        stderr=subprocess.DEVNULL,
        pass_fds=tables.descriptors + descriptors,
        start_new_session=True,
        creationflags=_APART,
        env=os.environ | {"GEMCOUNT_SOURCES": ""},  # only the caller downloads
    )


class ProcessWorker:
    outlives_call = True
    process: subprocess.Popen[bytes] | Member

    def __init__(self) -> None:
        self.shared = Shared(protocol.MEMORY_BYTES)
        self.memory = attach(self.shared.name, self.shared.size)
        # Our copy of the tasks' reading end stays open, so writing never raises SIGPIPE.
        their_tasks, self._tasks = self._pipes = list(os.pipe())
        try:
            self.replies, their_replies = os.pipe()
        except BaseException:
            self.close()
            raise
        self._pipes += [self.replies, their_replies]
        self.their_pipes = their_tasks, their_replies
        self.assignments: deque[Assignment] = deque()  # sent and unanswered
        self.answered = 0
        self._unread = bytearray()
        self._last_pulse = (-1, 0.0)  # its value, and when we first saw it

    def start_alone(self, tables: Shared) -> None:
        self.process = _launch(tables, self.shared.name, self.shared.descriptors, *self.their_pipes)

    def hand_over(self) -> None:
        """Close what only the worker needs, so that its end shows as the end of its pipe."""
        os.close(self._pipes.pop())
        del self.shared

    def is_ready(self) -> bool:
        return self.memory[PULSE] != 0

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def has_stalled(self) -> bool:
        """Whether it has been stopped, as by SIGSTOP or a debugger."""
        pulse, now = self.memory[PULSE], time.monotonic()
        if pulse != self._last_pulse[0]:
            self._last_pulse = pulse, now
        return now - self._last_pulse[1] > STALL_SECONDS

    def send(self, assignment: Assignment) -> bool:
        """Returns False for a task that is too large for a slot."""
        parts = protocol.pickled(assignment.task._replace(tag=None))
        size = protocol.write_slot(self.memory, self.answered + len(self.assignments), parts)
        if size:
            assignment.is_away = True
            self.assignments.append(assignment)
            self._last_pulse = (-1, 0.0)
            os.write(self._tasks, protocol.header(size))
        return bool(size)

    def receive(self) -> bool:
        """Take in what is waiting in the pipe. Returns False if the worker has died."""
        data = os.read(self.replies, 1 << 16)
        unread = self._unread
        unread += data
        while len(unread) >= HEADER_BYTES:
            size, kind = protocol.read_header(unread[:HEADER_BYTES])
            end = HEADER_BYTES + size * (kind == IN_PIPE)
            if len(unread) < end:
                break
            assignment = self.assignments[0]
            if kind == IN_PIPE:
                assignment.add(pickle.loads(unread[HEADER_BYTES:end]), size)
            else:
                if kind == IN_SLOT:
                    assignment.add(protocol.read_slot(self.memory, self.answered, size), 0)
                self.answered += 1
                self.memory[ANSWERED] = self.answered % 256
                self.assignments.popleft().come_back(is_finished=kind != FAILED)
            del unread[:end]
        return bool(data)

    def stop(self) -> None:
        """Its unanswered tasks go back to the caller."""
        while self.assignments:
            self.assignments.pop().come_back(is_finished=False)
        self.process.kill()
        self.close()
        if isinstance(self.process, subprocess.Popen):
            self.process.wait()
        else:
            self.process.family.leave()

    def disown(self) -> None:
        """In a fork of the caller. A `Popen` that seems to be running would warn at exit."""
        process = self.process
        (process if isinstance(process, subprocess.Popen) else process.family.head).returncode = 0
        self.close()

    def close(self) -> None:
        while self._pipes:
            os.close(self._pipes.pop())
        self.memory.close()
