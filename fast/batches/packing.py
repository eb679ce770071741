"""Any input as batches of about equal bytes.

Short rows share a batch. A long text is spread over several, which meet at safe cuts.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from itertools import count

from fast.batches.batch import Batch, Listed, Packable
from fast.batches.stretches import STRETCH_BYTES, Stretch
from fast.engine.state import Engine
from fast.kernel.bpe.cuts import first_cut
from fast.kernel.bpe.rows import BATCH_BYTES, BATCH_ROWS, utf8
from fast.kernel.text.groups import Grouper
from reference.contract.arguments import Binary
from reference.contract.errors import not_text

LARGE_SCALE = 4  # how many times the usual size a batch is when there are many workers
_MANY_WORKERS = 3  # from here on, what limits the speed is how fast the caller can feed them
_SAMPLES = 64


def batch_scales(engine: Engine, large: int) -> Iterator[int]:
    """For each batch in turn, how many times the usual size it should be: 1 or `large`.

    Handing a batch over costs the caller about 80 µs whatever its size, which would limit how many
    workers it can feed. So once several are running and each has had some, batches grow.
    """
    for made in count():
        yield large if _MANY_WORKERS <= engine.workers_in_use <= made // 2 else 1


def of_rows(engine: Engine, rows: Iterable[object], nulls: list[int] | None) -> Iterator[Packable]:
    """None is packed as an empty row, and its number is added to `nulls`."""
    grouper = Grouper(rows, BATCH_BYTES // 2, takes_subclasses=True)
    row = 0
    scales = batch_scales(engine, LARGE_SCALE)
    while not grouper.exhausted:
        scale = next(scales)
        listed, start, end = grouper.take(scale * BATCH_BYTES, scale * BATCH_ROWS)
        if nulls is not None:
            nulls += [row + null for null in grouper.nulls]
        if grouper.has_text:
            yield Listed(listed, start, end, row, engine.workers_in_use >= _MANY_WORKERS)
        elif start < end:
            yield Batch.of_text(b"", bytes(8 * (end - start + 1)), row)
        row += end - start
        if grouper.apart is not None:
            yield from of_blocks(engine, blocks_of(grouper.apart, row), row)
            row += 1


def blocks_of(text: object, row: int, size: int = BATCH_BYTES) -> Iterator[bytes]:
    """A text's UTF-8, a block at a time, so that the whole is never copied."""
    if isinstance(text, str):
        at = 0
        while at < len(text):
            end = whole_pair_end(text, at + size)
            yield utf8(text[at:end])
            at = end
    elif isinstance(text, Binary):
        view = byte_view(text)
        for at in range(0, len(view), size):
            yield bytes(view[at : at + size])
    else:
        raise not_text(text, row)


def byte_view(data: Binary) -> memoryview:
    view = memoryview(data)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(bytes(view))


def whole_pair_end(text: str, end: int) -> int:
    """Move an index that would part a surrogate pair to just after the pair."""
    parted = "\ud800" <= text[end - 1 : end] < "\udc00" <= text[end : end + 1] < "\ue000"
    return end + parted


def of_blocks(
    engine: Engine, blocks: Iterable[bytes], row: int = 0, first_byte: int = 0
) -> Iterator[Batch]:
    """One text, from blocks that may end anywhere. There is always at least one batch.

    With `first_byte`, the blocks are the rest of a text from a safe cut at that offset.
    """
    held = Stretch(engine, row, first_byte)
    for block in blocks:
        cut = first_cut(engine.tables, block, 0) if held.size else -1
        if cut >= 0:
            held.add(block[:cut])
            yield held.take_all()
            block = block[cut:]
        elif held.size >= STRETCH_BYTES:
            yield held.take_settled()
        held.add(block)
    yield held.take_all()


def expected_batches(rows: object) -> float:
    """A guess from a sample of the rows, or 0 for an iterator."""
    if not isinstance(rows, list | tuple) or not rows:
        return 0
    sample = rows[:: len(rows) // _SAMPLES + 1]
    size = sum(len(row) for row in sample if isinstance(row, Sized))
    return size / len(sample) * len(rows) / BATCH_BYTES
