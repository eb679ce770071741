"""Where each of a text's tokens starts and ends.

Making tuples sets off the garbage collector, which holds the GIL while it visits every item of
every list. It soon stops visiting a tuple that holds only numbers, or only such tuples. So the
spans wait in tuples, and go into lists only when all have been made.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from fast.batches.batch import encode_batch
from fast.budgets.fitting import batches_of
from fast.engine.state import Engine
from fast.kernel.text.token_spans import characters_of, token_spans

_TOKENS_AT_ONCE = 1 << 13

Span = tuple[int, int]
Parts = tuple[tuple[Span, ...], ...]


def offsets(engine: Engine, text: Any) -> list[Span]:
    return span_lists([span_parts(engine, text)])[0] or []


def span_parts(engine: Engine, text: Any) -> Parts:
    parts: list[Any] = []
    for batch in batches_of(engine, text, _TOKENS_AT_ONCE):
        if ids := encode_batch(engine, batch).ids:
            tables, start = engine.tables, parts[-1][-1][1] if parts else 0
            part = text[start : start + 4 * characters_of(tables, ids)]  # at least enough
            part = part if isinstance(part, str) else bytes(part)
            spaced = tables.dummy_prefix and not parts
            parts.append(tuple(token_spans(tables, ids, part, start, spaced)))
    return tuple(parts)


def span_lists(rows: list[Parts | None]) -> list[list[Span] | None]:
    """Each row's spans in one list. It empties `rows` as it goes, to free their memory."""
    lists: list[Any] = [None if row is None else [] for row in rows]
    for at, spans in enumerate(lists):
        source, rows[at] = _source_of(rows[at] or ()), None
        if source:
            spans.extend(source)
    return lists


def _source_of(parts: Parts) -> tuple[Span, ...] | _Joined:
    return parts[0] if len(parts) == 1 else _Joined(parts)


class _Joined:
    """Its length lets a list make room once. Other threads may run between its parts."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __iter__(self) -> Iterator[Span]:
        return chain.from_iterable(self._one_by_one())

    def _one_by_one(self) -> Iterator[tuple[Span, ...]]:
        """Freeing them all at the end would hold the GIL too."""
        waiting, self.parts = list(reversed(self.parts)), ()
        while waiting:
            yield waiting.pop()
