"""How the calling process and a worker talk.

They share some memory: a few bytes of state, and then slots that are used in turn.
The caller pickles a task into the next slot, and writes its size to the worker's standard input.
The worker replies on standard output. A reply is a header, which holds a size and one of these:

- IN_SLOT: the task's only result has replaced it in its slot. This is the usual reply.
- IN_PIPE: a result follows the header, because the task streams or the result is large.
- ENDED: the task has no more results.
- FAILED: it raised an error. The caller runs it again, and so meets the error itself.
"""

from __future__ import annotations

import pickle
from mmap import mmap
from types import SimpleNamespace

from fast.workers.tasks import BACKLOG

PULSE = 0  # this byte is 0 until the worker is ready, and then changes several times a second
ANSWERED = 1  # this one counts the tasks whose results the caller has taken, modulo 256
PID = slice(8, 16)
SLOT_BYTES = 5 << 20  # holds the largest batch, even at four bytes a character
MEMORY_BYTES = 64 + BACKLOG * SLOT_BYTES

HEADER_BYTES = 8
IN_SLOT, IN_PIPE, ENDED, FAILED = range(4)


def header(size: int, kind: int = IN_SLOT) -> bytes:
    return (4 * size + kind).to_bytes(HEADER_BYTES, "little")


def read_header(data: bytes | bytearray) -> tuple[int, int]:
    """The size and the kind."""
    return divmod(int.from_bytes(data, "little"), 4)


def pickled(value: object) -> list[bytes | memoryview]:
    """In parts, so that large bytes are passed on as they are and not copied."""
    parts: list[bytes | pickle.PickleBuffer] = []
    pickle.Pickler(SimpleNamespace(write=parts.append), protocol=5).dump(value)
    return [part.raw() if isinstance(part, pickle.PickleBuffer) else part for part in parts]


def write_slot(memory: mmap, task_number: int, parts: list[bytes | memoryview]) -> int:
    """Returns the size written, or 0 if the parts do not fit."""
    if (size := sum(map(len, parts))) > SLOT_BYTES:
        return 0
    memory.seek(_slot_start(task_number))
    for part in parts:
        memory.write(part)
    return size


def read_slot(memory: mmap, task_number: int, size: int) -> object:
    start = _slot_start(task_number)
    with memoryview(memory)[start : start + size] as slot:
        return pickle.loads(slot)


def _slot_start(task_number: int) -> int:
    return 64 + task_number % BACKLOG * SLOT_BYTES
