"""Budgets for many rows, in batches and on workers. Each function yields some results at a time.

`fits`, `truncate` and the first ids need only the start of each row, its head. So only heads are
packed and sent. The few rows that their heads cannot settle then take the one-text path here.
"""

from __future__ import annotations

import marshal
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from fast.batches import packing, running
from fast.batches.flat import Flat
from fast.budgets import fitting, truncating
from fast.budgets.chunk import Chunk
from fast.budgets.chunking import chunks_of
from fast.budgets.excerpts import sliceable
from fast.budgets.fitting import MOST_TOKENS, likely_size
from fast.budgets.offsets import span_lists, span_parts
from fast.engine.state import Engine
from fast.kernel.bpe.merger import InvalidUtf8
from fast.kernel.bpe.rows import BATCH_BYTES, BATCH_ROWS
from fast.kernel.tables.schema import PAD
from fast.kernel.text.groups import Grouper
from fast.kernel.text.heads import HeadPacker, Heads, cut_rows
from fast.workers.schedule import run
from fast.workers.tasks import Task, Workers
from reference.contract.errors import NotUtf8Error

T = TypeVar("T")

_LONGEST_SENT = 2 * BATCH_BYTES  # a longer row is handled here, and not copied to a worker


def fitted(
    engine: Engine, rows: Iterable[object], limit: int, workers: Workers
) -> Iterator[list[Any]]:
    """Whether each row fits."""
    for batch, answer, unsettled in _by_heads(engine, rows, "fitting", limit, workers):
        results = answer or [None] * len(batch.rows)
        for at in unsettled:
            results[at] = batch.alone(at, lambda text: fitting.fits(engine, text, limit))
        yield results


def truncated(
    engine: Engine, rows: Iterable[object], limit: int, keep: truncating.Keep, workers: Workers
) -> Iterator[list[Any]]:
    if keep != "start":
        yield from _by_groups(engine, rows, workers, _truncate_group, limit, keep)
        return
    for batch, sizes, unsettled in _by_heads(engine, rows, "prefix_sizes", limit, workers):
        results = cut_rows(batch.rows, batch.data, batch.offsets, sizes or b"")
        for at in unsettled:
            results[at] = batch.alone(at, lambda text: truncating.truncate(engine, text, limit))
        yield results


def first_ids(
    engine: Engine, rows: Iterable[object], limit: int, workers: Workers, nulls: list[int]
) -> Iterator[Flat]:
    """Each row's first `limit` ids. None is an empty row, and its number is added to `nulls`."""
    for batch, answer, unsettled in _by_heads(engine, rows, "first_ids", limit, workers):
        nulls += [batch.first_row + at for at in batch.nulls]
        flat = Flat(*answer) if answer else Flat(bytes(8 * len(batch.rows)))
        if unsettled:
            counts, starts = bytearray(flat.counts), memoryview(flat.offsets()).cast("q")
            parts, done = [], 0
            for at in unsettled:
                ids = batch.alone(at, lambda text: fitting.first_ids(engine, text, limit)) or b""
                counts[8 * at : 8 * at + 8] = (len(ids) // 4).to_bytes(8, sys.byteorder)
                parts += [flat.ids[done : 4 * starts[at]], ids]
                done = 4 * starts[at]
            flat = Flat(bytes(counts), b"".join([*parts, flat.ids[done:]]))
        yield flat


def chunked(
    engine: Engine,
    rows: Iterable[object],
    limit: int,
    overlap: int,
    workers: Workers,
    as_texts: bool = False,
) -> Iterator[list[Any]]:
    """Each row's chunks, or only their texts."""
    return _by_groups(engine, rows, workers, _chunk_group, limit, overlap, as_texts)


def with_offsets(engine: Engine, rows: Iterable[object], step: int | None) -> Iterator[list[Any]]:
    """For `step` rows at a time, or all. Not on workers: making the tuples is most of the work."""
    numbered, function = enumerate(rows), partial(span_parts, engine)
    while some := [_in_row(row, value, function) for row, value in islice(numbered, step)]:
        yield span_lists(some)


def _in_row(row: int, value: object, function: Callable[[Any], T]) -> T | None:
    """`function(value)` for one of many rows, so that an error names the row."""
    if value is None:
        return None
    try:
        return function(sliceable(value, row))
    except NotUtf8Error as error:
        raise NotUtf8Error(row, error.offset) from None
    except ValueError as error:
        if type(error) is not ValueError:
            raise
        raise ValueError(f"row {row}: {error}") from None


class _HeadBatch(NamedTuple):
    rows: list[object]
    data: bytes
    offsets: bytes
    nulls: list[int]
    first_row: int

    def alone(self, at: int, function: Callable[[Any], T]) -> T | None:
        return _in_row(self.first_row + at, self.rows[at], function)


def _by_heads(
    engine: Engine, rows: Iterable[object], method: str, limit: int, workers: Workers
) -> Iterator[tuple[_HeadBatch, Any, Iterable[int]]]:
    """Each batch, with what a method of `Heads` returns for it."""
    limit = min(limit, MOST_TOKENS)

    def tasks() -> Iterator[Task]:
        packer, first_row = HeadPacker(rows, limit), 0
        while not packer.exhausted:
            taken, data, offsets, states = packer.pack()
            batch = _HeadBatch(taken, data, offsets, packer.nulls, first_row)
            if taken:
                yield Task(_ask_heads, (method, limit, data, offsets, states), batch)
            first_row += len(taken)

    most = len(rows) * likely_size(limit) / BATCH_BYTES if isinstance(rows, Sized) else 0
    for batch, answer in run(engine, tasks(), min(packing.expected_batches(rows), most), workers):
        yield batch, *(answer or (None, range(len(batch.rows))))


def _ask_heads(
    engine: Engine, method: str, limit: int, data: bytes, offsets: bytes, states: bytes
) -> Any:
    """None leaves every row to the one-text path, which needs no tables for an empty one."""
    if len(data) == PAD:
        return None
    try:
        counter = engine.counter if method == "fitting" else engine.encoder
        return getattr(Heads(counter, data, offsets, states), method)(limit)
    except InvalidUtf8:
        return None


class _Group(list[Any]):
    """Rows that travel by `marshal`, as `pickle` would leave a UTF-8 copy inside each str."""

    def __reduce__(self) -> tuple[Any, ...]:
        return marshal.loads, (marshal.dumps(list(self)),)


def _by_groups(
    engine: Engine,
    rows: Iterable[object],
    workers: Workers,
    function: Callable[..., list[Any]],
    *options: object,
) -> Iterator[list[Any]]:
    """`function(engine, rows, first_row, *options)` for each group of whole rows."""

    def tasks() -> Iterator[Task]:
        grouper, first_row = Grouper(rows, _LONGEST_SENT, takes_subclasses=False), 0
        while not grouper.exhausted:
            listed, start, end = grouper.take(BATCH_BYTES // 2, BATCH_ROWS // 4)
            next_row = first_row + end - start
            arguments = (_Group(listed[start:end]), first_row, *options)
            yield Task(function, arguments, (grouper.apart, next_row))
            first_row = next_row + (grouper.apart is not None)

    expected = 2 * packing.expected_batches(rows)
    for (apart, row), results in run(engine, tasks(), expected, workers):
        yield results
        if apart is not None:
            yield function(engine, [apart], row, *options)


def _short_counts(engine: Engine, rows: list[Any], limit: int) -> list[int | None]:
    """The counts of the rows that are short enough to be likely to fit, in one pass."""
    size = min(likely_size(limit), BATCH_BYTES)
    short = [row if type(row) in (str, bytes) and len(row) <= size else None for row in rows]
    try:
        return running.count_rows(engine, short, running.ALONE)
    except NotUtf8Error:
        return [None] * len(rows)


def _truncate_group(
    engine: Engine, rows: list[Any], first_row: int, limit: int, keep: truncating.Keep
) -> list[Any]:
    def cut(text: Any) -> Any:
        return truncating.truncate(engine, text, limit, keep)

    return [
        row if count is not None and count <= limit else _in_row(first_row + at, row, cut)
        for at, (row, count) in enumerate(
            zip(rows, _short_counts(engine, rows, limit), strict=True)
        )
    ]


def _chunk_group(
    engine: Engine, rows: list[Any], first_row: int, limit: int, overlap: int, as_texts: bool
) -> list[Any]:
    def cut(text: Any) -> list[Any]:
        return chunks_of(engine, text, limit, overlap, as_texts)

    return [
        ([row] if as_texts else [Chunk(row, 0, len(row), count)])
        if count and count <= limit
        else _in_row(first_row + at, row, cut)
        for at, (row, count) in enumerate(
            zip(rows, _short_counts(engine, rows, limit), strict=True)
        )
    ]
