"""Limits, chunks and offsets for any input: one text, an iterable of them, or a column."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from fast.budgets import chunking, fitting, rows, truncating
from fast.budgets.excerpts import sliceable
from fast.budgets.offsets import offsets as offsets_of
from fast.columns.routes import is_column
from fast.engine.state import Engine
from fast.workers.tasks import Workers
from reference.contract.arguments import Text, is_one_row, whole_number

if TYPE_CHECKING:
    from fast.columns.protocols import Each
    from fast.columns.values import Shape

T = TypeVar("T")


def fits(engine: Engine, texts: object, limit: int, workers: int | None) -> Each[bool]:
    return _each(
        texts,
        workers,
        "flag",
        lambda text: fitting.fits(engine, text, limit),
        lambda many, workers: rows.fitted(engine, many, limit, workers),
    )


def truncate(
    engine: Engine, texts: object, limit: int, keep: truncating.Keep, workers: int | None
) -> Each[Text]:
    return _each(
        texts,
        workers,
        "text",
        lambda text: truncating.truncate(engine, text, limit, keep),
        lambda many, workers: rows.truncated(engine, many, limit, keep, workers),
    )


def chunks(
    engine: Engine, texts: object, limit: int, overlap: int, workers: int | None, as_texts: bool
) -> Each[Any]:
    limit, overlap = whole_number("max_tokens", limit, 1), whole_number("overlap", overlap, 0)
    if overlap >= limit:
        raise ValueError(f"overlap ({overlap}) must be less than max_tokens ({limit})")
    return _each(
        texts,
        workers,
        "texts" if as_texts else "chunks",
        lambda text: chunking.chunks_of(engine, text, limit, overlap, as_texts),
        lambda many, workers: rows.chunked(engine, many, limit, overlap, workers, as_texts),
    )


def offsets(engine: Engine, texts: object) -> Each[list[tuple[int, int]]]:
    return _each(
        texts,
        None,
        "spans",
        lambda text: offsets_of(engine, text),
        lambda many, _: rows.with_offsets(engine, many, 256 if is_column(texts) else None),
    )


def _each(
    texts: Any,
    asked: int | None,
    shape: Shape,
    one: Callable[[Any], T],
    many: Callable[[Iterable[object], Workers], Iterator[list[Any]]],
) -> Each[T]:
    """`one` answers for a single text. `many` yields lists of answers for some rows at a time."""
    if type(texts) is str and asked is None:
        return one(texts)
    workers = Workers.of(asked)
    if is_column(texts):
        from fast.columns import kinds, values

        parts = many(values.rows_of(texts), kinds.workers_for(texts, workers))
        column: Each[T] = values.column_like(texts, parts, shape)
        return column
    if is_one_row(texts):
        return None if texts is None else one(sliceable(texts))
    results: list[T | None] = []
    for part in many(texts, workers):
        results += part
    return results
