"""Running batches, on workers where that pays, and the Python lists made from their answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, cast

from fast.batches import packing
from fast.batches.batch import Packable, count_batch, encode_batch
from fast.batches.flat import Flat, rejoin
from fast.engine.state import Engine
from fast.kernel.bpe.rows import BATCH_BYTES
from fast.workers.schedule import run
from fast.workers.tasks import Task, Workers

ALONE = Workers(1)


def counts_of(
    engine: Engine, batches: Iterable[Packable], expected: float, workers: Workers, cache: int = 0
) -> Iterator[Flat]:
    """The counts of whole rows, some at a time. `expected` guesses the number of batches."""
    tasks = (Task(count_batch, (batch, cache)) for batch in batches)
    return (flat for _, flat in rejoin(run(engine, tasks, expected, workers)))


def ids_of(
    engine: Engine, batches: Iterable[Packable], expected: float, workers: Workers
) -> Iterator[Flat]:
    """The counts and ids of whole rows, some at a time."""
    tasks = (Task(encode_batch, (batch,)) for batch in batches)
    return (flat for _, flat in rejoin(run(engine, tasks, expected, workers)))


def count_strings(engine: Engine, texts: list[str]) -> list[int]:
    """Each string's count, with as little overhead as their size allows."""
    if 0 < sum(map(len, texts)) < BATCH_BYTES:
        counts, _ = engine.counter.run_listed(cast("list[object]", texts), 0, len(texts))
        return Flat(counts).count_list()
    return count_rows(engine, texts, Workers())


def count_rows(
    engine: Engine, rows: Iterable[object], workers: Workers, cache: int = 0
) -> list[Any]:
    """Each row's count, or None for None."""
    nulls: list[int] = []
    batches = packing.of_rows(engine, rows, nulls)
    counts: list[int | None] = []
    for flat in counts_of(engine, batches, packing.expected_batches(rows), workers, cache):
        counts += flat.count_list()
    for row in nulls:
        counts[row] = None
    return counts


def total_of_rows(engine: Engine, rows: Iterable[object], workers: Workers, cache: int = 0) -> int:
    batches = packing.of_rows(engine, rows, None)
    flats = counts_of(engine, batches, packing.expected_batches(rows), workers, cache)
    return sum(map(Flat.total, flats))
