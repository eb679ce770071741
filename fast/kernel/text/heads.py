"""The first tokens of many rows, in one pass that reads only the start of each: its head."""

from collections.abc import Iterable
from itertools import chain
from typing import Final, final

from librt.strings import BytesWriter, write_i64_le
from librt.vecs import vec
from mypy_extensions import i32, i64

from fast.kernel.bpe.counter import Counter
from fast.kernel.bpe.rows import BATCH_BYTES, BATCH_ROWS, bytes_of, numbers_in, with_prefixes
from fast.kernel.tables.schema import PADDING
from fast.kernel.text.places import UNSETTLED, is_cut
from fast.kernel.text.prefixes import CHARACTERS_PER_TOKEN, Prefixes

_LONGEST_HEAD: Final = BATCH_BYTES // 2
_MOST_HELD: Final = 16 * BATCH_BYTES  # of the rows behind one batch of heads

# What a head is of its row.
_PART: Final = 0
_WHOLE: Final = 1
_NULL: Final = 2

_FITS: Final = -2  # in place of a prefix's size, for a row that needs no cut


def _head_size(data: bytes, characters: i64) -> i64:
    """The bytes of that many characters, where an East Asian one counts as nearly three."""
    left = 4 * characters
    for at in range(i64(len(data))):
        byte = data[at]
        if byte & 0xC0 != 0x80:
            if left <= 0:
                return at
            left -= 4 + i64(byte >= 0x80) + 6 * i64(byte > 0xE0)
    return len(data)


@final
class HeadPacker:
    """Packs rows into batches, taking only enough of each row for about `tokens` tokens.

    A row that needs more care gets an empty head: one with surrogates, one of another type than
    str and bytes, or one whose head would be too long for a batch.
    """

    def __init__(self, rows: Iterable[object], tokens: i64) -> None:
        self.rows = chain(rows)  # as in `Grouper`
        self.characters = CHARACTERS_PER_TOKEN * (tokens + 8)
        self.nulls: list[int] = []  # the last batch's rows that were None
        self.exhausted = False

    def pack(self) -> tuple[list[object], bytes, bytes, bytes]:
        """The next rows; and their heads' data, offsets and states."""
        rows: list[object] = []
        writer, offsets, states = BytesWriter(), BytesWriter(), BytesWriter()
        write_i64_le(offsets, 0)
        held: i64 = 0
        self.nulls = []
        for row in self.rows:
            rows.append(row)
            is_whole = False
            if isinstance(row, str):
                is_whole = self._write_text(writer, row)
                held += len(row)
            elif isinstance(row, bytes):
                is_whole = self._write_bytes(writer, row)
                held += len(row)
            elif row is None:
                self.nulls.append(len(rows) - 1)
            else:
                held += _LONGEST_HEAD
            states.append(_WHOLE if is_whole else _NULL if row is None else _PART)
            write_i64_le(offsets, len(writer))
            if len(writer) >= BATCH_BYTES or held >= _MOST_HELD or len(rows) == BATCH_ROWS:
                break
        else:
            self.exhausted = True
        writer.write(PADDING)
        return rows, writer.getvalue(), offsets.getvalue(), states.getvalue()

    def _write_text(self, writer: BytesWriter, text: str) -> bool:
        """Returns whether the head is the whole row."""
        size = min(i64(len(text)), self.characters)
        if size > _LONGEST_HEAD:
            return False
        is_whole = size == len(text)
        try:
            data = (text if is_whole else text[:size]).encode()
        except UnicodeEncodeError:
            return False
        if len(data) <= self.characters:
            writer.write(data)
            return is_whole
        return self._write_bytes(writer, data) and is_whole

    def _write_bytes(self, writer: BytesWriter, data: bytes) -> bool:
        size: i64 = len(data)
        if size > self.characters:
            size = _head_size(data, min(self.characters, _LONGEST_HEAD + 1))
        if size > _LONGEST_HEAD:
            return False
        writer.write(data if size == len(data) else data[:size])
        return size == len(data)


@final
class Heads:
    """A batch of heads, counted or encoded. Raises InvalidUtf8.

    Each method also returns the rows that it could not answer for, as their heads were too short.
    """

    def __init__(self, counter: Counter, data: bytes, offsets: bytes, states: bytes) -> None:
        self.counter = counter
        self.states = states
        starts = numbers_in(offsets)
        if counter.tables.dummy_prefix:
            data, starts = with_prefixes(data, starts)
        self.data = data
        # Each head is solved in two halves, which meet at its last safe cut. The tokens of the
        # first are settled: they are the whole row's first tokens too.
        halves = vec[i64]([0] * (2 * len(states) + 1))
        for row in range(i64(len(states))):
            at = halves[2 * row + 2] = starts[row + 1]
            while states[row] == _PART and at > starts[row]:
                at -= 1  # there is never a cut inside a character
                if at > starts[row] and is_cut(counter.tables, data, at):
                    break
            halves[2 * row + 1] = at
        self.halves = halves
        self.counts, self.ids = counter.solve_rows(data, halves, True)

    def fitting(self, limit: i64) -> tuple[list[object], list[int]]:
        """Whether each row fits, or None for None."""
        results: list[object] = [None] * len(self.states)
        unsettled: list[int] = []
        for row in range(i64(len(self.states))):
            if self.counts[2 * row] > limit:
                results[row] = False
            elif self.states[row] == _WHOLE:
                results[row] = True
            elif self.states[row] == _PART:
                unsettled.append(row)
        return results, unsettled

    def prefix_sizes(self, limit: i64) -> tuple[bytes, list[int]]:
        """The bytes in each row's longest prefix that fits, for `cut_rows`."""
        sizes = vec[i64]([_FITS] * len(self.states))
        unsettled: list[int] = []
        prefixes = Prefixes(self.counter, self.data, self.ids)
        first: i64 = 0
        for row in range(len(sizes)):
            count = self.counts[2 * row] + self.counts[2 * row + 1]
            start, stop = self.halves[2 * row], self.halves[2 * row + 2]
            is_whole = self.states[row] != _PART
            first += count
            if count <= limit and is_whole:
                continue
            end: i64 = UNSETTLED
            if count > limit:
                end = prefixes.longest(first - count, start, stop, limit, is_whole)
            if end == UNSETTLED:
                unsettled.append(row)
                continue
            start += i64(self.counter.tables.dummy_prefix)
            between = prefixes.in_graphemes(end, start, limit)
            sizes[row] = (between if between > start else max(end, start)) - start
        return bytes_of(sizes), unsettled

    def first_ids(self, limit: i64) -> tuple[tuple[bytes, bytes], list[int]]:
        """Each row's first `limit` ids, as `Counter.run` gives them. An unsettled row is empty."""
        counts = vec[i64]([0] * len(self.states))
        unsettled: list[int] = []
        ids = self.ids
        source: i64 = 0
        kept: i64 = 0
        for row in range(len(counts)):
            count = min(self.counts[2 * row], limit)
            if count < limit and self.states[row] == _PART:
                unsettled.append(row)
                count = 0
            if kept < source:
                _move_down(ids, source, kept, count)
            counts[row] = count
            kept += count
            source += self.counts[2 * row] + self.counts[2 * row + 1]
        return (bytes_of(counts), bytes_of(ids)[: 4 * kept]), unsettled


def _move_down(ids: vec[i32], source: i64, target: i64, count: i64) -> None:
    for index in range(count):
        ids[target + index] = ids[source + index]


def cut_rows(rows: list[object], data: bytes, offsets: bytes, sizes: bytes) -> list[object]:
    """Packed rows, each cut to the size that `Heads.prefix_sizes` gave it."""
    results = rows.copy()
    starts, ends = numbers_in(offsets), numbers_in(sizes)
    for row in range(len(ends)):
        if ends[row] != _FITS:
            kept = data[starts[row] : starts[row] + ends[row]]
            results[row] = kept.decode() if isinstance(rows[row], str) else kept
    return results
