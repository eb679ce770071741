"""The worker's side of `protocol.py`."""

from __future__ import annotations

import gc
import mmap
import os
import pickle
import sys
import time
from _thread import start_new_thread
from typing import cast

from fast.engine import image
from fast.engine.compiled import STAMP
from fast.engine.state import Engine, shared_engine
from fast.workers import protocol
from fast.workers.memory import attach
from fast.workers.protocol import ENDED, FAILED, IN_PIPE, header
from fast.workers.tasks import Task

IDLE_SECONDS = 60
_PULSE_SECONDS = 0.2


def main(stamp: str, image_name: str, image_size: str, memory_name: str) -> None:
    """For the head of a family, `memory_name` lists its workers' channels, as in `4,5,6 7,8,9`."""
    if stamp != STAMP:
        sys.exit("gemcount was upgraded after the caller imported it")
    arrays = image.unpack(memoryview(attach(image_name, int(image_size))))
    engine = shared_engine(pickle.loads(arrays.pop("origin")))
    engine.use(arrays)
    if "," in memory_name:
        from fast.workers.family import fork_each

        _ = engine.counter  # with its tables, which the workers then share
        gc.freeze()
        channels = [list(map(int, channel.split(","))) for channel in memory_name.split()]
        memory_name = str(fork_each(channels))
    Server(engine, attach(memory_name, protocol.MEMORY_BYTES)).serve()
    os._exit(0)


class Server:
    def __init__(self, engine: Engine, memory: mmap.mmap) -> None:
        self.engine = engine
        self.memory = memory
        self.answered = 0
        self.idle_since: float | None = None
        # Opened afresh, because in a family these were other files when Python started.
        self.tasks, self.replies = os.fdopen(0, "rb"), os.fdopen(1, "wb")
        sys.stdout = sys.stderr  # so that a stray print cannot be taken for a reply

    def serve(self) -> None:
        """Until the caller has gone."""
        self.memory[protocol.PID] = os.getpid().to_bytes(8, "little")
        start_new_thread(self._beat, ())
        while True:
            self.idle_since = time.monotonic()
            size, _ = protocol.read_header(self.tasks.read(protocol.HEADER_BYTES))
            self.idle_since = None
            if not size:
                return
            try:
                self._answer(size)
            except Exception:
                self._reply(header(0, FAILED))
            self.answered += 1

    def _answer(self, size: int) -> None:
        number = self.answered
        task = cast(Task, protocol.read_slot(self.memory, number, size))
        for result in task.results(self.engine):
            parts = protocol.pickled(result)
            if not task.streams and (size := protocol.write_slot(self.memory, number, parts)):
                self._reply(header(size))
                return
            self._reply(header(sum(map(len, parts)), IN_PIPE), *parts)
        self._reply(header(0, ENDED))

    def _reply(self, *parts: bytes | memoryview) -> None:
        self.replies.writelines(parts)
        self.replies.flush()

    def _beat(self) -> None:
        """In a thread: show the caller that this process is alive, and end it once it is idle."""
        while (since := self.idle_since) is None or time.monotonic() - since < IDLE_SECONDS:
            self.memory[protocol.PULSE] = self.memory[protocol.PULSE] % 255 + 1
            time.sleep(_PULSE_SECONDS)
        try:
            self._free_slots()
        finally:
            os._exit(0)

    def _free_slots(self) -> None:
        """The caller keeps its end of this memory until its next large call, if any."""
        os.close(1)  # first, so that a task which arrives now cannot be answered
        if sys.platform == "linux" and self.memory[protocol.ANSWERED] == self.answered % 256:
            self.memory.madvise(mmap.MADV_REMOVE, mmap.PAGESIZE)
