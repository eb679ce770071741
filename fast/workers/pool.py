"""One vocabulary's workers: processes, or threads on free-threaded Python.

A process outlives the call that started it, and leaves when it is idle or when this one ends.
"""

from __future__ import annotations

import os
import time
import weakref
from _thread import allocate_lock
from contextlib import suppress
from typing import TYPE_CHECKING

from fast.engine.state import Engine
from fast.workers.cores import can_start_processes, has_free_threads
from fast.workers.tasks import BACKLOG, Assignment, Task

if TYPE_CHECKING:
    from fast.workers.memory import Shared
    from fast.workers.process import ProcessWorker
    from fast.workers.thread import ThreadWorker

    Worker = ProcessWorker | ThreadWorker

_FULL_TIME = 8  # with this many workers, keeping them busy is all that the caller should do
_WAIT_SECONDS = 0.25
_START_SECONDS = 0.5  # how long that many may keep a long task waiting while they start

_pools: weakref.WeakKeyDictionary[Engine, Pool] = weakref.WeakKeyDictionary()


def pool_of(engine: Engine) -> Pool:
    return _pools.get(engine) or _pools.setdefault(engine, Pool())


class Pool:
    def __init__(self) -> None:
        self._image: Shared | None = None
        self._lock = allocate_lock()
        self._started = 0  # workers started for, or kept for, the current call
        self._ready_by = 0.0
        self.workers: list[Worker] = []
        self.work_seen = 0.0  # seconds of large calls since the pool was last without workers
        weakref.finalize(self, _stop, self.workers)

    def claim(self) -> bool:
        """One call at a time has the workers. The others run in their own thread."""
        if not self._lock.acquire(blocking=False):
            return False
        self._drop([worker for worker in self.workers if worker.has_ended()])
        self._started = len(self.workers)
        return True

    def release(self) -> None:
        try:
            # A call that ends early may leave a message half sent. Such a worker is not reused.
            self._drop([w for w in self.workers if w.assignments or not w.outlives_call])
        finally:
            self._lock.release()

    def _drop(self, workers: list[Worker]) -> None:
        for worker in workers:
            self.workers.remove(worker)
            worker.stop()
            self.work_seen = 0.0

    def grow(self, engine: Engine, size: int) -> None:
        """Start workers until there are `size`. One that dies is not replaced mid-call."""
        missing = size - self._started
        if missing <= 0:
            return
        self._started, self._ready_by = size, time.monotonic() + _START_SECONDS
        arrays = engine.arrays
        # There may be no memory, processes or descriptors to spare, or a library such as gevent
        # may forbid new processes in this thread. The call then carries on without.
        with suppress(Exception):
            if has_free_threads():
                from fast.workers.thread import ThreadWorker

                self.workers.extend(ThreadWorker(engine) for _ in range(missing))
            elif can_start_processes():
                from fast.workers.process import share, start

                self._image = self._image or share(engine.origin, arrays)
                self.workers.extend(start(self._image, missing))

    def offer(self, assignment: Assignment, helpers: int, may_wait: bool) -> bool:
        """Hand it to the least busy of the first `helpers` workers, if that one has room.

        If a refusal would make the caller `wait`, replies are left for then, to be read together.
        """
        ready = self._ready(assignment, helpers)
        if (not ready or ready.assignments) and not (
            may_wait and self.needs_feeding(assignment, helpers)
        ):
            self._listen(0)
            ready = self._ready(assignment, helpers)
        return ready is not None and ready.send(assignment)

    def _ready(self, assignment: Assignment, helpers: int) -> Worker | None:
        best, least = None, BACKLOG
        for worker in self.workers[:helpers]:
            if len(worker.assignments) < least and _has_room(worker, assignment.task):
                best, least = worker, len(worker.assignments)
        return best

    def needs_feeding(self, assignment: Assignment, helpers: int) -> bool:
        """Whether a task that nobody has room for should wait for a worker, and not be run here.

        Opening a file may take an import that would leave many workers idle for far longer than
        they take to start.
        """
        workers = self.workers[:helpers]
        if len(workers) < _FULL_TIME:
            return False
        is_worth_a_wait = assignment.task.streams and time.monotonic() < self._ready_by
        return is_worth_a_wait or any(worker.assignments for worker in workers)

    def wait(self) -> None:
        """Wait a moment for any result. A worker that shows no sign of life is given up."""
        if not self._listen(_WAIT_SECONDS):
            self._drop([w for w in self.workers if w.assignments and w.has_stalled()])
            time.sleep(0.001)  # there may be no busy worker to listen to yet

    def _listen(self, seconds: float) -> bool:
        """Take in whatever the workers have sent. Returns whether there was anything."""
        busy = {
            worker.replies: worker
            for worker in self.workers
            if worker.assignments and not worker.assignments[0].is_far_ahead
        }
        if not busy:
            return False
        from fast.workers.pipes import readable

        speaking = [busy[pipe] for pipe in readable(list(busy), seconds)]
        self._drop([worker for worker in speaking if not worker.receive()])
        return bool(speaking)


def _has_room(worker: Worker, task: Task) -> bool:
    """A task that streams may take long, so it shares its worker with no other."""
    if not worker.assignments:
        return worker.is_ready()
    return not (task.streams or worker.assignments[0].task.streams)


def _stop(workers: list[Worker]) -> None:
    while workers:
        workers.pop().stop()


def _after_fork() -> None:
    """The workers are the parent's."""
    for pool in _pools.values():
        while pool.workers:
            pool.workers.pop().disown()
    _pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
