"""Runs tasks in order, here or in workers, and decides when workers are worth starting.

This process does not depend on any worker starting. A task that a worker fails or drops is run
again here, so the answer and any error are the same as without workers.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from fast.engine.state import Engine
from fast.workers.tasks import Assignment, Task, Workers

if TYPE_CHECKING:
    from fast.workers.pool import Pool

# Starting a worker costs this process about 10 ms, and the worker helps 30 ms later.
WORK_PER_WORKER = 0.12  # seconds of work ahead that pay for starting one
WORK_WHEN_UNSIZED = 0.3  # seconds of work done that suggest as much again is coming
THREAD_COST = 0.05  # a thread's share of both: it only has to fill its own caches
MIN_RESULTS = 8  # a call with fewer does not gain even from running workers
_LOOK_AHEAD = 16  # tasks a process, finished or not, behind the oldest unfinished one


def run(
    engine: Engine, tasks: Iterable[Task], expected: float, workers: Workers
) -> Iterator[tuple[Any, Any]]:
    """Yield each result with its task's tag. `expected` guesses the number of results, or is 0."""
    tasks = iter(tasks)
    is_large = expected >= MIN_RESULTS or workers.asked
    done, helpers = 0, None
    for task in tasks:
        if task.streams:
            may_share = is_large or done >= MIN_RESULTS
        else:  # An engine with no tables has met only empty text, and should stay unloaded.
            may_share = engine.is_loaded and done >= (1 if is_large else MIN_RESULTS)
        if may_share and helpers is None:
            helpers = _helpers(workers)
        if may_share and helpers:
            from fast.workers.pool import pool_of

            if (pool := pool_of(engine)).claim():
                try:
                    sharing = _Sharing(engine, pool, chain([task], tasks), helpers, workers)
                    yield from sharing.results(expected - done)
                finally:
                    engine.workers_in_use = 0
                    pool.release()
                return
        for result in task.results(engine):
            done += 1
            yield task.tag, result


def _helpers(workers: Workers) -> int:
    """The most workers that a call may have."""
    if workers.asked:
        return workers.asked - 1
    from fast.workers.cores import usable_cores

    return min(usable_cores(), workers.most or 2**31) - 1


class _Sharing:
    """One call's use of the pool."""

    def __init__(
        self, engine: Engine, pool: Pool, tasks: Iterator[Task], helpers: int, workers: Workers
    ) -> None:
        from fast.workers.cores import has_free_threads

        self.engine, self.pool, self.tasks = engine, pool, tasks
        self.start_cost = THREAD_COST if has_free_threads() else 1
        self.is_asked = bool(workers.asked)
        self.helpers = helpers
        self.queue: deque[Assignment] = deque()  # in the order of their results
        self.unplaced: Assignment | None = None  # the last in the queue, if nobody has taken it
        self.own: Assignment | None = None  # the one that this process has taken
        self.has_more = True
        self.input_error: Exception | None = None

    def results(self, expected: float) -> Iterator[tuple[Any, Any]]:
        began, earlier_work = time.perf_counter(), self.pool.work_seen
        done = 0
        while self.queue or self.has_more:
            spent = time.perf_counter() - began
            self.pool.work_seen = earlier_work + spent
            # The first results are slow, and would make the rest seem so.
            self._grow(spent / done * (expected - done) if done >= 4 else 0)
            self._advance()
            while self.queue:
                oldest = self.queue[0]
                oldest.held_bytes = 0
                while oldest.results:
                    done += 1
                    yield oldest.task.tag, oldest.results.popleft()
                if oldest.failure is not None:
                    raise oldest.failure
                if not oldest.is_finished:
                    break
                self.queue.popleft()
        if self.input_error is not None:  # it takes its turn, after any in the tasks before it
            raise self.input_error

    def _grow(self, work_ahead: float) -> None:
        worth = max(work_ahead / WORK_PER_WORKER, self.pool.work_seen / WORK_WHEN_UNSIZED)
        wanted = self.helpers if self.is_asked else int(worth / self.start_cost)
        self.pool.grow(self.engine, min(self.helpers, wanted))
        self.engine.workers_in_use = min(self.helpers, len(self.pool.workers))

    def _advance(self) -> None:
        """Do one thing: hand a task to a worker, or make one result here, or wait for one."""
        if self.unplaced is None and self.has_more:
            self._read_task()
        if self.own and self.own.is_finished:
            self.own = None
        if self.unplaced and self.pool.offer(self.unplaced, self.helpers, self.own is None):
            self.unplaced = None
            return
        if not self.queue:
            return
        oldest = self.queue[0]
        if oldest.results or oldest.is_finished:
            return
        spare = None if self.own else self.unplaced
        if spare and not self.pool.needs_feeding(spare, self.helpers):
            self.own, self.unplaced = spare, None

        if not oldest.is_away and oldest is not self.unplaced:  # ours, or dropped by its worker
            oldest.step(self.engine, must_wait=False)
        elif self.own and not self.own.is_far_ahead:
            self.own.step(self.engine, must_wait=True)
            self.has_more = self.has_more and self.own.failure is None
        else:
            self.pool.wait()

    def _read_task(self) -> None:
        if len(self.queue) >= _LOOK_AHEAD * (self.helpers + 1):
            return
        try:
            self.unplaced = Assignment(next(self.tasks))
            self.queue.append(self.unplaced)
        except StopIteration:
            self.has_more = False
        except Exception as error:
            self.input_error, self.has_more = error, False
