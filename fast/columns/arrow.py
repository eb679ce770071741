"""Arrow arrays as batches, straight from their buffers and a bounded slice at a time."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pickle import PickleBuffer
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fast.batches import packing
from fast.batches.batch import Batch, Packable
from fast.engine.state import Engine
from fast.kernel.bpe.rows import BATCH_BYTES, BATCH_ROWS, rebased, view_offsets

# Arrow's own pool takes tens of megabytes from the system for its first small buffer.
POOL = pa.system_memory_pool()
_EMPTY = pa.Array.from_buffers(
    pa.large_binary(), 1, [None, pa.py_buffer(bytes(16)), pa.py_buffer(b"")]
)[0]
VIEWS = (pa.string_view(), pa.binary_view())
_NARROW = (pa.string(), pa.binary())
_TEXT = (*VIEWS, *_NARROW, pa.large_string(), pa.large_binary(), pa.null())
_LARGE_SCALE = 2 * packing.LARGE_SCALE  # these sizes are in bytes, and a list's in characters
_GROUP_ROWS = _LARGE_SCALE * BATCH_ROWS  # as many as the largest batch has


def check_type(kind: Any) -> None:
    if not isinstance(kind, pa.DataType) or kind not in _TEXT:
        raise TypeError(f"the column holds {kind}, not text; cast it to a string or binary type")


def of_arrays(engine: Engine, arrays: Iterable[Any]) -> Iterator[Packable]:
    """A null is packed as an empty row."""
    row = 0
    scales = packing.batch_scales(engine, _LARGE_SCALE)
    for array in arrays:
        check_type(array.type)
        for part in _slices(array, scales):
            if len(part) == 1 and len(text := _buffers(part)[0]) > BATCH_BYTES:
                yield from packing.of_blocks(engine, packing.blocks_of(text, row), row)
            else:
                yield _Slice(part, row)
            row += len(part)


def _offsets(array: Any) -> Any:
    view = memoryview(array.buffers()[1]).cast("B")
    first, end = array.offset, array.offset + len(array) + 1
    if array.type in _NARROW:
        return view[4 * first : 4 * end].cast("i")
    return view[8 * first : 8 * end].cast("q")


def _slices(array: Any, scales: Iterator[int]) -> Iterator[Any]:
    """Each is a batch's worth of rows, or one longer row."""
    for first, offsets in _groups(array):
        start, rows = 0, len(offsets) - 1
        while start < rows:
            scale = next(scales)
            stop = min(start + scale * BATCH_ROWS, rows)
            end = bisect_right(offsets, offsets[start] + scale * BATCH_BYTES, start, stop + 1) - 1
            end = max(end, start + 1)
            yield array.slice(first + start, end - start)
            start = end


def _groups(array: Any) -> Iterator[tuple[int, Any]]:
    """The first row and the offsets of each group of rows. Not every type stores its offsets."""
    is_empty = array.null_count == len(array)
    if not is_empty and array.type not in VIEWS:
        yield 0, _offsets(array)
        return
    views = None if is_empty else array.buffers()[1]
    for first in range(0, len(array), _GROUP_ROWS):
        rows = min(_GROUP_ROWS, len(array) - first)
        if views is None:
            yield first, bytes(rows + 1)
        else:
            some = views.slice(16 * (array.offset + first), 16 * rows).to_pybytes()
            yield first, memoryview(view_offsets(some)).cast("q")


class _Slice(NamedTuple):
    array: Any
    first_row: int

    def packed(self) -> Batch:
        return Batch.of_text(*_buffers(self.array), self.first_row)

    def __reduce__(self) -> tuple[Any, ...]:
        """The text goes straight to the worker, which need not import pyarrow."""
        text, offsets = _buffers(self.array)
        return Batch.of_text, (PickleBuffer(text.toreadonly()), offsets, self.first_row)


def _buffers(array: Any) -> tuple[memoryview, bytes]:
    """The rows' text end to end, and their offsets in it."""
    if array.null_count == len(array):
        return memoryview(b""), bytes(8 * (len(array) + 1))
    if array.type in VIEWS:
        array = pc.cast(array, pa.large_binary(), memory_pool=POOL)
    if array.null_count:  # the bytes behind a null may be anything
        # Before pyarrow 22, casting a slice takes time for every row before it. A copy has none.
        array = pc.cast(pa.concat_arrays([array], POOL), pa.large_binary(), memory_pool=POOL)
        array = pc.coalesce(array, _EMPTY, memory_pool=POOL)
    offsets = _offsets(array)
    text = memoryview(array.buffers()[2] or b"").cast("B")[offsets[0] : offsets[-1]]
    return text, rebased(offsets)
