"""A batch of rows, and the tasks that count or encode one."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from fast.batches.flat import Flat
from fast.engine.state import Engine
from fast.kernel.bpe.merger import InvalidUtf8
from fast.kernel.bpe.rows import packed, transcoded
from fast.kernel.tables.schema import PAD, PADDING
from reference.contract.errors import NotUtf8Error


class Batch(NamedTuple):
    """Some short rows, or one part of a long row."""

    data: bytes  # the rows' UTF-8, then PADDING
    offsets: bytes  # 64-bit: where each row starts in `data`, and where the last ends
    first_row: int = 0  # for error messages
    first_byte: int = 0  # above 0 if the batch is a later part of a long row
    known_ids: bytes = b""  # its answer, if finding where it could end took encoding it

    @classmethod
    def of_part(cls, data: bytes, row: int = 0, first_byte: int = 0) -> Batch:
        return cls(data + PADDING, bytes(8) + len(data).to_bytes(8, sys.byteorder), row, first_byte)

    @classmethod
    def of_text(cls, text: bytes | memoryview, offsets: bytes, first_row: int) -> Batch:
        return cls(b"".join([text, PADDING]), offsets, first_row)

    def packed(self) -> Batch:
        return self


class Packable(Protocol):
    """Rows that become a `Batch` only when they are counted or sent.

    A worker thread then does the packing, and no copy is kept while a worker process has them.
    """

    def packed(self) -> Batch: ...


class Listed(NamedTuple):
    """Short rows, still as Python objects: `rows[start:end]`."""

    rows: list[object]
    start: int
    end: int
    first_row: int
    travels_as_utf16: bool  # which moves most of the work of encoding to the worker process

    def packed(self) -> Batch:
        return Batch(*packed(self.rows, self.start, self.end, None), self.first_row)

    def __reduce__(self) -> tuple[Any, ...]:
        utf16_rows: list[int] | None = [] if self.travels_as_utf16 else None
        data, offsets = packed(self.rows, self.start, self.end, utf16_rows)
        return _arrived, (data, offsets, utf16_rows, self.first_row)


def _arrived(data: bytes, offsets: bytes, utf16_rows: list[int] | None, first_row: int) -> Batch:
    if utf16_rows:
        data, offsets = transcoded(data, offsets, utf16_rows)
    return Batch(data, offsets, first_row)


def count_batch(engine: Engine, rows: Packable, cache: int = 0) -> Flat:
    """`cache` is how many whole rows to remember."""
    if isinstance(rows, Listed) and not cache:
        with suppress(InvalidUtf8):  # which is located below
            return Flat(*engine.counter.run_listed(rows.rows, rows.start, rows.end))
    batch = rows.packed()
    continues = batch.first_byte > 0
    if len(batch.data) == PAD:
        return _without_text(batch)._replace(ids=b"")
    try:
        if cache and not continues:
            return Flat(engine.repeats(cache).count(engine.counter, batch.data, batch.offsets))
        return Flat(engine.counter.run(batch.data, batch.offsets, continues)[0], b"", continues)
    except InvalidUtf8:
        raise _bad_byte(batch) from None


def encode_batch(engine: Engine, rows: Packable) -> Flat:
    if isinstance(rows, Listed):
        with suppress(InvalidUtf8):
            return Flat(*engine.encoder.run_listed(rows.rows, rows.start, rows.end))
    batch = rows.packed()
    continues = batch.first_byte > 0
    if len(batch.data) == PAD:
        return _without_text(batch)
    try:
        return Flat(*engine.encoder.run(batch.data, batch.offsets, continues), continues)
    except InvalidUtf8:
        raise _bad_byte(batch) from None


def _without_text(batch: Batch) -> Flat:
    """Needs no tables, so empty rows never load a vocabulary."""
    if batch.known_ids:
        return Flat.of_row(len(batch.known_ids) // 4, batch.known_ids, batch.first_byte > 0)
    return Flat(bytes(len(batch.offsets) - 8), b"", batch.first_byte > 0)


def _bad_byte(batch: Batch) -> NotUtf8Error:
    offsets = memoryview(batch.offsets).cast("q")
    for row in range(len(offsets) - 1):
        try:
            batch.data[offsets[row] : offsets[row + 1]].decode()
        except UnicodeDecodeError as error:
            return NotUtf8Error(batch.first_row + row, batch.first_byte + error.start)
    raise AssertionError("the kernel refused valid UTF-8")
