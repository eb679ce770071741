"""Workers that start together on Linux, and so can share one copy of the tables.

The kernel's arrays cannot lie in shared memory, since librt's `vec` always owns its own. But forks
share whatever they do not change. So one fresh interpreter, the head, loads the tables, forks each
worker, and then only waits for them. It has no threads, so forking it is safe.
"""

from __future__ import annotations

import os
import select
import signal
from collections.abc import Sequence
from contextlib import suppress
from mmap import mmap
from typing import TYPE_CHECKING

from fast.workers.protocol import PID, PULSE

if TYPE_CHECKING:
    from subprocess import Popen

_END_SECONDS = 2.0


def fork_each(channels: Sequence[Sequence[int]]) -> int:
    """In the head. A channel is a worker's descriptors: for tasks, for replies and of its memory.

    It returns only in a worker, with the last of those. The others are by then its standard input
    and output.
    """
    with suppress(OSError):  # no more processes are allowed; the caller does without them
        for tasks, replies, memory in channels:
            if os.fork() == 0:
                os.dup2(tasks, 0)
                os.dup2(replies, 1)
                _close_all(channels, but=memory)
                return memory
    _close_all(channels, but=None)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _close_all(channels: Sequence[Sequence[int]], but: int | None) -> None:
    for channel in channels:
        for descriptor in channel:
            if descriptor != but:
                os.close(descriptor)


class Family:
    """The caller's hold on a head."""

    def __init__(self, head: Popen[bytes], size: int) -> None:
        self.head, self.size = head, size

    def leave(self) -> None:
        """One worker has been stopped. After the last, the head ends too."""
        from subprocess import TimeoutExpired

        self.size -= 1
        if not self.size:
            try:
                self.head.wait(_END_SECONDS)  # by itself, so that no worker is left a zombie
            except TimeoutExpired:
                os.killpg(self.head.pid, signal.SIGKILL)
                self.head.wait()


class Member:
    """One of a family's workers. It is not the caller's child, so only its pipe shows its end."""

    def __init__(self, family: Family, memory: mmap, replies: int) -> None:
        self.family = family
        self._memory = memory
        self._hang_up = select.poll()
        self._hang_up.register(replies, 0)

    @property
    def pid(self) -> int:
        """Known once it is ready."""
        return int.from_bytes(self._memory[PID], "little")

    def poll(self) -> int | None:
        self.family.head.poll()  # so that a head that was killed is not left a zombie
        return 0 if self._hang_up.poll(0) else None

    def kill(self) -> None:
        """And wait for its end. One that is not ready needs neither: it finds its pipes closed."""
        if self._memory[PULSE] and self.pid and self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
                self._hang_up.poll(1000 * _END_SECONDS)
